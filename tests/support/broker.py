"""A real Kafka broker on loopback, for the tests and for benchmarks/stream.py."""

import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from pronoun_repair.beam_pipeline.runners.flink.members import HOST, free_ports, listens

# `.ci/install kafka` puts them there.
JARS = Path(__file__).parents[2] / ".tools/kafka"
_JAVA = ["java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{JARS}/*"]


class Broker:
    def __init__(self, port):
        self.address = f"{HOST}:{port}"

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def create(self, name, partitions=1, append_time=False):
        configs = {"message.timestamp.type": "LogAppendTime"} if append_time else {}
        topic = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.create_topics({name: topic})

    def producer(self):
        return closing(KafkaProducer(bootstrap_servers=self.address, linger_ms=5))

    @contextmanager
    def reader(self, topic):
        """Gives a function that returns the records that are new since its last call."""
        with closing(KafkaConsumer(bootstrap_servers=self.address)) as consumer:
            consumer.assign([TopicPartition(topic, 0)])
            consumer.seek_to_beginning()
            yield lambda: [r for some in consumer.poll(100, 10**6).values() for r in some]


@contextmanager
def broker(folder):
    port, controller = free_ports(2)
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller}",
        "advertised.listeners": f"PLAINTEXT://{HOST}:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@{HOST}:{controller}",
        "log.dirs": folder / "data",
        "log.cleaner.enable": "false",
        "auto.create.topics.enable": "false",
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
    }
    config, log = folder / "kafka.properties", folder / "kafka.log"
    config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    format_ = ["kafka.tools.StorageTool", "format", "-t", "cHJvbm91bi1yZXBhaXIwMA", "-c", config]
    subprocess.run([*_JAVA, *format_], check=True, capture_output=True)
    with (
        log.open("w") as file,
        subprocess.Popen([*_JAVA, "kafka.Kafka", config], stdout=file, stderr=file) as server,
    ):
        try:
            while "Kafka Server started" not in log.read_text() or not listens(port):
                assert server.poll() is None, log.read_text()[-3000:]
                time.sleep(0.2)
            yield Broker(port)
        finally:
            server.kill()
