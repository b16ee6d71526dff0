"""Kafka and Pub/Sub topics, read and written through Beam's connectors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import apache_beam as beam
from apache_beam.io.gcp.pubsub import ReadFromPubSub, WriteToPubSub
from apache_beam.io.kafka import ReadFromKafka, WriteToKafka

from ..corpus import storage
from ..schemas.decoding import decode
from ..schemas.errors import InputError

# A key, and the message itself.
Message = tuple[bytes, bytes]

_KAFKA = re.compile(r"kafka://([^/\s@]+:\d+)/([\w.-]{1,249})", re.ASCII)
_PUBSUB = re.compile(r"projects/[^/\s]+/(topics|subscriptions)/[^/\s]+")


@dataclass(frozen=True)
class KafkaTopic:
    servers: str
    name: str
    # Properties of Kafka's Java client. They may hold secrets.
    properties: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    # Whether the broker stamps each record as it arrives. Otherwise its time is when it is read.
    has_append_time: bool = False

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.name}"

    @property
    def client_properties(self) -> dict[str, str]:
        return {**self.properties, "bootstrap.servers": self.servers}

    def read(self, pipeline: beam.Pipeline, expansion_service: str | None) -> Any:
        defaults = {"auto.offset.reset": "earliest", "isolation.level": "read_committed"}
        read = ReadFromKafka(
            defaults | self.client_properties,
            [self.name],
            # Only for tools that watch the lag. The runner's checkpoints hold the offsets.
            commit_offset_in_finalize="group.id" in self.properties,
            # Not CreateTime: one partition that has never had a record would stop its clock.
            timestamp_policy=ReadFromKafka.log_append_time
            if self.has_append_time
            else ReadFromKafka.processing_time_policy,
            expansion_service=expansion_service,
        )
        return pipeline | "ReadFromKafka" >> read | "Values" >> beam.Map(_value)

    def write(self, messages: Any, label: str, expansion_service: str | None) -> None:
        properties = {"acks": "all"} | self.client_properties
        _ = messages | label >> WriteToKafka(
            properties, self.name, expansion_service=expansion_service
        )


@dataclass(frozen=True)
class PubSubTopic:
    """A topic or, to read from, a subscription."""

    path: str

    def __str__(self) -> str:
        return self.path

    @property
    def is_subscription(self) -> bool:
        return self.path.split("/")[2] == "subscriptions"

    def read(self, pipeline: beam.Pipeline, expansion_service: str | None) -> Any:
        arguments: dict[str, Any] = {"subscription" if self.is_subscription else "topic": self.path}
        return pipeline | "ReadFromPubSub" >> ReadFromPubSub(**arguments)

    def write(self, messages: Any, label: str, expansion_service: str | None) -> None:
        values = messages | f"{label}Values" >> beam.Map(_value)
        _ = values | label >> WriteToPubSub(self.path)


Topic = KafkaTopic | PubSubTopic


def _value(message: Any) -> bytes:
    # A Kafka tombstone has no value.
    return message[1] or b""


def parse_topic(text: str, properties: Mapping[str, str], has_append_time: bool = False) -> Topic:
    """The other arguments are for a KafkaTopic."""
    if kafka := _KAFKA.fullmatch(text):
        return KafkaTopic(kafka[1], kafka[2], properties, has_append_time)
    if not _PUBSUB.fullmatch(text):
        raise InputError(
            f"{text.rpartition('@')[2]} is not a topic. Give kafka://HOST:PORT/TOPIC or "
            "projects/PROJECT/topics/TOPIC, or to read, projects/PROJECT/subscriptions/NAME. "
            "Kafka's credentials go in --kafka-config."
        )
    if not find_spec("google.cloud") or not find_spec("google.cloud.pubsub"):
        raise InputError(f"{text} needs Google's clients. Install this package's extra gcp.")
    return PubSubTopic(text)


def read_properties(path: str) -> dict[str, str]:
    """A properties file, as Kafka's own tools take: `name=value` lines, continued by `\\`."""
    with storage.reading(path):
        text = decode(storage.read_bytes(storage.normalised(path)), path).text
    properties = {}
    for line in map(str.strip, re.sub(r"\\\r?\n\s*", "", text).splitlines()):
        if line and line[0] not in "#!":
            if not (found := re.fullmatch(r"([\w.-]+)\s*[=:]\s*(.*)", line)):
                # The line may be a secret, so it is not quoted.
                raise InputError(f"{path} has a line that is not name=value. Correct it.")
            properties[found[1]] = found[2]
    return properties
