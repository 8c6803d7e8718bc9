"""`publish` and `run`, on a real broker and a real search server."""

import signal
import subprocess
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from monitor.stores.elastic import ElasticStore
from monitor.stores.sqlite import SqliteStore
from tests.helpers import (
    CLAIM,
    COMMAND,
    FEED,
    claimwatch,
    environment,
    json_lines,
    jsonl,
    tweet,
    wait_until,
)

pytestmark = pytest.mark.servers


@contextmanager
def daemon(brokers, name, *store):
    kafka = ["--brokers", brokers, "--topic", name, "--group", name]
    with subprocess.Popen([*COMMAND, "run", *kafka, *store], env=environment()) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_commits(process, brokers, name):
    """Until the group has committed the whole topic."""
    settings = {"bootstrap_servers": brokers, "group_id": name, "enable_auto_commit": False}
    with closing(KafkaConsumer(**settings)) as observer:
        partitions = [TopicPartition(name, each) for each in observer.partitions_for_topic(name)]
        ends = observer.end_offsets(partitions)

        def caught_up():
            assert process.poll() is None
            return all((observer.committed(each) or 0) == end for each, end in ends.items())

        wait_until(caught_up, 900)


def assert_same_as_replay(dump, brokers, elasticsearch, name, tmp_path):
    claimwatch("replay", dump, "--db", tmp_path / "replay.db")
    claimwatch("publish", dump, "--brokers", brokers, "--topic", name)
    with daemon(brokers, name, "--elasticsearch", elasticsearch, "--index", name) as process:
        wait_for_commits(process, brokers, name)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    replayed = SqliteStore(tmp_path / "replay.db", create=False)
    streamed = ElasticStore(elasticsearch, name, create=False)
    assert streamed.counts() == replayed.counts()
    expected = {claim.key: claim for claim in replayed.matching([])}
    assert len(expected) > 10
    for claim in streamed.matching([]):
        twin = vars(expected.pop(claim.key))
        rounded = {key: pytest.approx(twin[key], abs=1e-4) for key in ("score", "check_worthiness")}
        assert vars(claim) == twin | rounded
    assert not expected


def test_kafka_to_elasticsearch_equals_replay_to_sqlite(brokers, elasticsearch, name, tmp_path):
    assert_same_as_replay(FEED, brokers, elasticsearch, name, tmp_path)
    stores = ["--db", tmp_path / "replay.db"], ["--elasticsearch", elasticsearch, "--index", name]
    replayed, streamed = (json_lines("search", "water", "--json", *store) for store in stores)
    assert [hit["text"] for hit in replayed] == [hit["text"] for hit in streamed] != []


def test_the_same_for_a_real_dump(real_data, brokers, elasticsearch, name, tmp_path):
    assert_same_as_replay(real_data / "posts" / "bulk", brokers, elasticsearch, name, tmp_path)


def test_raw_messages_on_a_topic_that_comes_late_and_a_restart(brokers, name, tmp_path):
    def send(*messages):
        with closing(KafkaProducer(bootstrap_servers=brokers)) as producer:
            for message in messages:
                producer.send(name, message, b"key").get(30)

    db = tmp_path / "store.db"
    with daemon(brokers, name, "--db", db) as process:
        wait_until(db.exists)
        with closing(KafkaAdminClient(bootstrap_servers=brokers)) as admin:
            admin.create_topics({name: {"num_partitions": 1}}, wait_for_metadata=True)
        send(jsonl(tweet(1, CLAIM)).encode(), b"not json", None)
        wait_for_commits(process, brokers, name)
        counts = {"posts": 1, "reposts": 0, "claims": 1, "rejects": 1}
        assert json_lines("status", "--json", "--db", db) == [counts]
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    (reject,) = SqliteStore(db, create=False).rejects()
    assert (reject.source, reject.line) == (f"kafka:{name}/0", 1)

    send(jsonl({"id": "2", "text": CLAIM}).encode())
    with daemon(brokers, name, "--db", tmp_path / "second.db") as process:
        wait_for_commits(process, brokers, name)
    (hit,) = json_lines("search", "--json", "--db", tmp_path / "second.db")
    assert (hit["post_id"], hit["times_posted"]) == ("2", 1)
