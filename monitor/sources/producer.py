"""Posts and deletions to Kafka, each in an envelope and keyed by its original post."""

from collections.abc import Iterable
from contextlib import suppress

from kafka import KafkaProducer
from kafka.errors import RetriableError, TopicAlreadyExistsError

from monitor.errors import RetryError
from monitor.formats import envelope
from monitor.records import Record, Reject
from monitor.settings import Settings
from monitor.sources.brokers import admin, connection, stopping_on_errors


class Publisher:
    def __init__(self, settings: Settings) -> None:
        """Creates the topic if it is missing."""
        self._settings = settings
        with admin(settings) as client, suppress(TopicAlreadyExistsError):
            if settings.topic not in client.list_topics():
                topics = {settings.topic: {"num_partitions": settings.partitions}}
                client.create_topics(topics, wait_for_metadata=True)
        with stopping_on_errors(settings):
            self._producer = KafkaProducer(
                **connection(settings), acks="all", linger_ms=20, compression_type="lz4"
            )

    def send(self, records: Iterable[Record]) -> None:
        """Returns once the brokers have all but the rejects. After a RetryError, send again."""
        with stopping_on_errors(self._settings):
            try:
                sent = [
                    self._producer.send(self._settings.topic, envelope.write(r), r.key.encode())
                    for r in records
                    if not isinstance(r, Reject)
                ]
                self._producer.flush()
                for result in sent:
                    result.get()
            except RetriableError as error:
                brokers = ",".join(self._settings.brokers)
                raise RetryError(f"Kafka at {brokers} did not take the posts: {error}") from error

    def close(self) -> None:
        self._producer.close(timeout=5)
