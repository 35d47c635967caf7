"""A Kafka topic as a source, through confluent-kafka."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

from patmine.core.errors import InputError, OptionError, import_extra, quoted
from patmine.core.options import not_negative
from patmine.streams.sources import Source

_POLL_SECONDS = 0.2
_PARTITION_SECONDS = 60  # between looks for new partitions
# The miner's state holds the offsets, so the broker's own record of them would only mislead.
_FIXED = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
}


class Kafka(Source):
    """Every partition of a topic, from its earliest record or from the miner's offsets.

    Parameters
    ----------
    topic
        Its name.
    servers
        The Kafka brokers to start from, like "host:9092,other:9092".
    separator
        What stands between the items of a record, such as "," or " ". Without it, a record is JSON.
    until_end
        Stop at the end of the topic, and do not wait for more.
    timeout
        The seconds to wait for the brokers at the start.
    config
        More of librdkafka's settings, such as those for TLS and SASL.
    """

    def __init__(
        self,
        topic: str,
        *,
        servers: str | None = None,
        separator: str | None = None,
        until_end: bool = False,
        timeout: float = 30,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(separator)
        if not servers:
            raise OptionError("Name the brokers in `servers=`.")
        self._kafka = import_extra("confluent_kafka", "kafka", "confluent-kafka")
        self.name, self._topic, self._servers = f"kafka:{topic}", topic, servers
        self._until_end, self._timeout = until_end, not_negative("timeout", timeout)
        self._config = {"group.id": "patmine", "log_level": 2, **(config or {})}
        self._is_at_end: dict[int, bool] = {}

    def open(self, offset: Any, closing: ExitStack) -> None:
        """Connect, and go to the next record of each partition."""
        self.offset = dict(offset or {})
        try:
            settings = self._config | _FIXED | {"bootstrap.servers": self._servers}
            self._consumer = self._kafka.Consumer(settings)
            closing.callback(self._consumer.close)
            self._assign(self._timeout)
        except self._kafka.KafkaException as error:
            raise self._failure(error.args[0]) from None

    def read(self, most: int) -> list[bytes] | None:
        """Return the records that come within a moment, which may be none."""
        if self._until_end and all(self._is_at_end.values()):
            return None
        if time.monotonic() > self._next_look:
            # A broker that is away now may be back for the next look.
            with suppress(self._kafka.KafkaException):
                self._assign(_POLL_SECONDS)
        records, offset = [], dict(self.offset)
        for message in self._consumer.consume(most, _POLL_SECONDS):
            if (error := message.error()) is None:
                records.append(message.value() or b"")
                offset[str(message.partition())] = message.offset() + 1
            elif error.code() != self._kafka.KafkaError._PARTITION_EOF:
                raise self._failure(error)
            self._is_at_end[message.partition()] = error is not None
        self.offset = offset
        return records

    def _assign(self, timeout: float) -> None:
        self._next_look = time.monotonic() + _PARTITION_SECONDS
        topic = self._consumer.list_topics(self._topic, timeout).topics[self._topic]
        if topic.error is not None:
            raise self._kafka.KafkaException(topic.error)
        new = sorted(topic.partitions.keys() - self._is_at_end.keys())
        starts = {p: self.offset.get(str(p), self._kafka.OFFSET_BEGINNING) for p in new}
        places = [self._kafka.TopicPartition(self._topic, *start) for start in starts.items()]
        self._consumer.incremental_assign(places)
        self._is_at_end |= dict.fromkeys(new, False)

    def _failure(self, error: Any) -> InputError:
        if error.code() == self._kafka.KafkaError._AUTO_OFFSET_RESET:
            return InputError(
                f"The topic {quoted(self._topic)} no longer has the record that the saved state "
                "needs next. It was deleted by retention, or the topic is a new one. Start a "
                "new state."
            )
        return InputError(f"Cannot read {quoted(self._topic)} from {self._servers}: {error.str()}.")
