"""Runs on a real S3-compatible server, SeaweedFS, with local and with remote workers."""

import io
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from pronoun_repair.beam_pipeline import watch
from pronoun_repair.beam_pipeline.runners.flink.members import free_ports
from pronoun_repair.corpus import storage
from pronoun_repair.corpus.run_folder import lease
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.engine.packs.spacy_model import ensure_parser

from support.corpus import REFERENCES
from support.runs import biography, long_document, run_command, wait_until, write
from support.store_contract import StoreContract

boto3 = pytest.importorskip("boto3")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS's weed on PATH"),
]

KEY, SECRET = "test-key", "test-secret"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seaweed")
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{s}.port{kind}" for s in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = (
        "server -dir=. -ip=127.0.0.1 -s3 -s3.config=s3.json -s3.port.iceberg=0 -master.peers=none "
        "-master.telemetry=false -master.volumeSizeLimitMB=16 -volume.max=100 "
        "-volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
    )
    command = ["weed", *flags.split(), *(f"-{name}={port}" for name, port in ports.items())]
    with (
        pytest.MonkeyPatch.context() as patch,
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")

        def is_up():
            assert server.poll() is None, (folder / "log").read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                return True

        try:
            wait_until(is_up)
            client = boto3.session.Session().client("s3")
            client.create_bucket(Bucket="corpus")
            yield client
        finally:
            server.kill()


class Store:
    def __init__(self, client, scratch):
        self.client, self.scratch, self.prefix = client, scratch, uuid.uuid4().hex

    def url(self, name):
        return f"s3://corpus/{self.prefix}/{name}"

    def put(self, name, data):
        if not isinstance(data, bytes):
            data = write(self.scratch, data, compression="none").read_bytes()
        self.client.put_object(Bucket="corpus", Key=f"{self.prefix}/{name}", Body=data)

    def get(self, name):
        return self.client.get_object(Bucket="corpus", Key=f"{self.prefix}/{name}")["Body"].read()

    def names(self, folder):
        prefix = f"{self.prefix}/{folder}/"
        found = self.client.list_objects_v2(Bucket="corpus", Prefix=prefix).get("Contents", [])
        return {item["Key"].removeprefix(prefix) for item in found}

    def repaired(self, name):
        return pq.read_table(io.BytesIO(self.get(name)))["repaired"].to_pylist()


@pytest.fixture
def store(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.5)
    # New options get a new client, without an earlier test's flags.
    FileSystems.set_options(PipelineOptions([]))
    return Store(s3, tmp_path / "scratch")


@pytest.fixture
def run(capsys, store, tiny_pack, tmp_path, monkeypatch):
    parser = ensure_parser(None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(*arguments, data=None):
        flags = ["--model", tiny_pack, "--spacy-model", parser, *arguments]
        return run_command(capsys, store.url("out"), data or store.url("in"), *flags)

    return run


class TestS3(StoreContract):
    @pytest.fixture
    def root(self, store):
        return store.url("in")


def test_a_holder_that_stalled_leaves_its_successors_lock_alone(store, monkeypatch):
    path, woken, replace_if = store.url("_lock"), threading.Event(), storage.replace_if
    stalled = []

    def stalling(path, wanted, data):
        def stall(content):
            if data and data.endswith(b" 0") and not stalled:
                stalled.append(content)
                woken.wait()
            return wanted(content)

        return replace_if(path, stall, data)

    # It stalls at the worst moment: it has seen that the lock is its own, and is about to write.
    monkeypatch.setattr(storage, "replace_if", stalling)
    with ExitStack() as first:
        confirm_first = first.enter_context(lease.lease(path))
        first.callback(woken.set)
        wait_until(lambda: stalled)
        with lease.lease(path) as confirm_second:
            with pytest.raises(lease.LeaseLostError):
                confirm_first()
            first.close()
            confirm_second()
    assert not storage.is_file(path)


def test_a_watch_that_has_lost_its_lock_writes_no_more(run, store, monkeypatch):
    def sleep(_):
        store.put("out/_lock", b"of another run")
        store.put("in/a.parquet", biography())

    monkeypatch.setattr(lease, "_RENEW_SECONDS", 2)
    monkeypatch.setattr(watch, "time", SimpleNamespace(time=time.time, sleep=sleep))
    monkeypatch.setattr(storage, "stamps", lambda paths: dict.fromkeys(paths, (1, 0)))
    result = run("--watch")
    assert (result.status, "Another run has taken the lock" in result.err) == (1, True)
    assert store.names("out") == {"_lock"}
    assert store.get("out/_lock") == b"of another run"


def test_inputs_cast_pack_and_output_in_the_store(run, store, tiny_pack):
    store.put("in/x/a.parquet", biography("a"))
    store.put("in/long.parquet", long_document())
    store.put("in/scattered.parquet", {k: v[::-1] for k, v in biography("b").items()})
    store.put("cast.csv", b"en,pronouns,doc_id\nHaruko Morita,they,b\n")
    for path in tiny_pack.iterdir():
        store.put(f"pack/{path.name}", path.read_bytes())
    flags = ["--model", store.url("pack"), "--cast", store.url("cast.csv")]

    first = run(*flags)
    assert first.status == 0, first.err
    shards = {"x/a.parquet", "long.parquet", "scattered.parquet"}
    assert store.names("out") == shards | {"_index", "_manifest.json", "_stats.json", "_SUCCESS"}
    assert store.repaired("out/x/a.parquet") == REFERENCES
    assert store.repaired("out/long.parquet")[-1] == "She lives in Osaka."
    assert "They were born in Kyoto." in store.repaired("out/scattered.parquet")
    assert "Skipping 3 files" in run(*flags, data=store.url("in/**.parquet")).err

    store.put("in/x/a.parquet", store.get("in/x/a.parquet").replace(b"Kyoto", b"Tokyo"))
    store.client.delete_object(Bucket="corpus", Key=f"{store.prefix}/in/long.parquet")
    assert "5 lines in x/a.parquet (changed)" in run(*flags, "--prune").err
    assert "She was born in Tokyo." in store.repaired("out/x/a.parquet")
    assert "long.parquet" not in store.names("out")

    store.put("pack/extra.bin", b"1")
    assert "(the pack changed)" in run(*flags, "--dry-run").err


def test_watching_takes_a_file_too_large_for_one_request(run, store, monkeypatch):
    notes = [os.urandom(1_500_000) for _ in REFERENCES]
    steps = [lambda: store.put("in/a.parquet", biography(notes=notes)), lambda: None]

    def sleep(_):
        if not steps:
            raise KeyboardInterrupt
        steps.pop(0)()

    monkeypatch.setattr(watch, "time", SimpleNamespace(time=time.time, sleep=sleep))
    assert run("--watch").status == 130
    shard = pq.read_table(io.BytesIO(store.get("out/a.parquet")))
    assert (shard["repaired"].to_pylist(), shard["notes"].to_pylist()) == (REFERENCES, notes)
    assert "_lock" not in store.names("out")


def test_a_busy_folder_is_refused_and_a_dead_runs_lease_expires(run, store):
    store.put("in/a.parquet", biography())
    assert run().status == 0
    with RunFolder(store.url("out")).lock():
        assert "Another run" in run().err
    assert "_SUCCESS" in store.names("out")
    store.put("out/_lock", b"left by a run that was killed")
    assert run().status == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--s3_access_key_id", "wrong", "--s3_secret_access_key", "wrong"], "Can't read"),
        (["--model", "s3://corpus/no-pack"], "s3://corpus/no-pack"),
        (["--cast", "s3://corpus/none.csv"], "s3://corpus/none.csv"),
    ],
)
def test_the_stores_errors_are_explained(run, store, flags, words):
    store.put("in/a.parquet", biography())
    result = run(*flags)
    assert result.status == 1
    assert words in result.err
    assert not store.names("out")


def test_a_submitted_job_finishes_on_workers_without_the_launchers_files(
    run, store, tiny_pack, tmp_path
):
    store.put("in/a.parquet", biography())
    pack, gate = shutil.copytree(tiny_pack, tmp_path / "pack"), tmp_path / "gate"
    worker = (
        f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done; "
        f"exec {shlex.quote(sys.executable)} -m apache_beam.runners.worker.sdk_worker_main"
    )
    try:
        result = run(
            *("--model", pack, "--submit-only", "--runner=PortableRunner", "--job_endpoint=embed"),
            "--environment_type=beam:env:harness_subprocess_python:v1",
            f"--environment_config={worker}",
        )
        assert result.status == 0, result.err
        assert "Submitted the job" in result.out
        assert "a.parquet" not in store.names("out")
        shutil.rmtree(pack)
    finally:
        gate.touch()

    finished = {"a.parquet", "_index", "_manifest.json", "_stats.json", "_SUCCESS"}
    wait_until(lambda: store.names("out") == finished)
    assert store.repaired("out/a.parquet") == REFERENCES
    assert "Skipping 1 file" in run().err
