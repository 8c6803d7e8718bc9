"""Kafka in both directions: the daemon's consumer, and the publisher."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress

import structlog
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka import errors as kafka_errors

from monitor.errors import StopError
from monitor.formats import decode, envelope
from monitor.records import Deletion, Post, Record
from monitor.sources import Position

log = structlog.get_logger()
_CONNECT_MS = 8000
_POLL_RECORDS = 128
_JOIN_MS = 1000  # with shorter polls, joining a group may never finish


@contextmanager
def _stopping_on_errors(brokers: list[str]) -> Iterator[None]:
    try:
        yield
    except kafka_errors.KafkaError as error:
        raise StopError(
            f"cannot use Kafka at {','.join(brokers)} ({error}): check --brokers, and that it runs"
        ) from error


class KafkaSource:
    """One member of a consumer group. A new group starts at the oldest message."""

    def __init__(self, brokers: list[str], topic: str, group: str, namespace: str) -> None:
        self._brokers, self._namespace = brokers, namespace
        self._read: Position = {}
        self._uncommitted: Position = {}
        with _stopping_on_errors(brokers):
            self._consumer = KafkaConsumer(
                bootstrap_servers=brokers,
                bootstrap_timeout_ms=_CONNECT_MS,
                client_id="claimwatch",
                group_id=group,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                allow_auto_create_topics=False,
                metadata_max_age_ms=5000,  # how soon a new topic or partition is noticed
            )
            if topic not in self._consumer.topics():
                log.warning("waiting for the topic to be created", topic=topic)
            self._consumer.subscribe([topic])

    def read(self, timeout: float) -> list[Record]:
        records: list[Record] = []
        with _stopping_on_errors(self._brokers):
            self._consumer.resume(*self._consumer.paused())
            wait = int(timeout * 1000) if self._consumer.assignment() else _JOIN_MS
            polled = self._consumer.poll(wait, _POLL_RECORDS)
        for (topic, partition), messages in polled.items():
            for message in messages:
                if message.value and message.value.strip():  # else a tombstone or a keep-alive
                    source = f"kafka:{topic}/{partition}"
                    records += decode(message.value, source, message.offset, self._namespace)
                self._read[topic, partition] = message.offset + 1
        return records

    def position(self) -> Position:
        position, self._read = self._read, {}
        return position

    def commit(self, position: Position) -> None:
        # A partition that has moved is read again by its new owner, from the last commit.
        owned = self._consumer.assignment()
        self._uncommitted = {
            partition: offset
            for partition, offset in (self._uncommitted | position).items()
            if partition in owned
        }
        if not self._uncommitted:
            return
        offsets = {
            TopicPartition(*partition): OffsetAndMetadata(offset, "", -1)
            for partition, offset in self._uncommitted.items()
        }
        with _stopping_on_errors(self._brokers):
            try:
                self._consumer.commit(offsets, timeout_ms=_CONNECT_MS)
            except (
                kafka_errors.CommitFailedError,
                kafka_errors.RebalanceInProgressError,
                kafka_errors.KafkaTimeoutError,
            ) as error:
                log.warning("commit put off", reason=type(error).__name__)
            else:
                self._uncommitted = {}

    def hold(self) -> None:
        with _stopping_on_errors(self._brokers):
            self._consumer.pause(*self._consumer.assignment())
            wait = 0 if self._consumer.assignment() else _JOIN_MS
            # A partition that is assigned during this poll is not paused yet.
            for partition, messages in self._consumer.poll(wait).items():
                self._consumer.seek(partition, messages[0].offset)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=_CONNECT_MS)


def publish(
    records: Iterable[Post | Deletion], brokers: list[str], topic: str, partitions: int
) -> None:
    """Send each record, and return once the brokers have them all. Creates a missing topic."""
    failures: list[Exception] = []
    connection = {"bootstrap_servers": brokers, "bootstrap_timeout_ms": _CONNECT_MS}
    with _stopping_on_errors(brokers):
        with (
            closing(KafkaAdminClient(**connection)) as admin,
            suppress(kafka_errors.TopicAlreadyExistsError),
        ):
            if topic not in admin.list_topics():
                admin.create_topics({topic: {"num_partitions": partitions}}, wait_for_metadata=True)
        producer = KafkaProducer(**connection, acks="all", linger_ms=20, compression_type="lz4")
        with closing(producer):
            for count, record in enumerate(records, 1):
                sent = producer.send(topic, envelope.write(record), record.key.encode())
                sent.add_errback(failures.append)
                if count % 10_000 == 0:  # the producer's own buffer has no bound
                    producer.flush()
                if failures:
                    break
            producer.flush()
        if failures:
            raise failures[0]
