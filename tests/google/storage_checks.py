"""gs://, through Google's client, on gcp-storage-emulator."""

import io
import os
import uuid
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pyarrow.parquet as pq
import pytest
import requests
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from gcp_storage_emulator.server import create_server

from pronoun_repair.beam_pipeline import watch
from pronoun_repair.beam_pipeline.runners.flink.members import free_ports
from pronoun_repair.corpus import storage
from pronoun_repair.corpus.run_folder import lease

from support.chat_server import ChatServer
from support.corpus import REFERENCES
from support.runs import biography, run_command, write
from support.store_contract import StoreContract, put


@pytest.fixture(scope="module")
def bucket(on_this_machine):
    [port] = free_ports(1)
    on_this_machine.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
    server = create_server("127.0.0.1", port, in_memory=True, default_bucket="corpus")
    server.start()
    FileSystems.set_options(PipelineOptions(["--no_auth"]))
    yield "gs://corpus"
    server.stop()


@pytest.fixture
def root(bucket):
    return f"{bucket}/{uuid.uuid4().hex}"


@pytest.fixture
def sent(monkeypatch):
    """The responses to all requests."""
    responses, send = [], requests.Session.send

    def sending(*arguments, **options):
        responses.append(send(*arguments, **options))
        return responses[-1]

    monkeypatch.setattr(requests.Session, "send", sending)
    return responses


def query(response):
    return {name: value for name, [value] in parse_qs(urlsplit(response.url).query).items()}


class TestCloudStorage(StoreContract):
    pass


def test_a_folder_is_deleted_in_a_few_requests(root, sent):
    put(root, *map(str, range(120)))
    sent.clear()
    storage.delete(root)
    assert len(sent) <= 4
    assert storage.names_under(root) == []


def test_a_seek_fetches_little(root, sent):
    storage.put(f"{root}/a", data := os.urandom(20_000_000))
    sent.clear()
    with storage.open_file(f"{root}/a") as file:
        for start in 19_999_000, 0, 2_000_000:
            file.seek(start)
            assert file.read(8) == data[start : start + 8]
    assert sum(int(response.headers["content-length"]) for response in sent) < 600_000


def test_the_lock_is_written_and_deleted_only_on_a_condition(root, sent, monkeypatch):
    """The emulator ignores conditions, so this shows only that they are sent."""
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 1)
    with lease.lease(f"{root}/_lock"):
        pass
    writes = [response for response in sent if response.request.method != "GET"]
    created, deleted = (query(writes[n])["ifGenerationMatch"] for n in (0, -1))
    assert (created, deleted) == ("0", writes[-2].json()["generation"])


def test_a_watch_with_a_cast_at_the_root_does_not_list_the_bucket(
    bucket, root, sent, capsys, tmp_path, monkeypatch
):
    storage.put(f"{root}/in/a.parquet", write(tmp_path / "a", biography()).read_bytes())
    storage.put(f"{bucket}/cast.csv", b"en,pronouns\nKen,he\n")

    def sleep(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(watch, "time", SimpleNamespace(time=lambda: 1e12, sleep=sleep))
    with ChatServer() as judge:
        flags = ["--watch", "--cast", f"{bucket}/cast.csv", *judge.flags, "--no_auth"]
        run = run_command(capsys, f"{root}/out", f"{root}/in", *flags)
    assert storage.is_file(f"{root}/out/_SUCCESS"), run.err
    shard = pq.read_table(io.BytesIO(storage.read_bytes(f"{root}/out/a.parquet")))
    assert shard["repaired"].to_pylist() == REFERENCES
    listings = [query(r) for r in sent if r.request.method == "GET" and "/o?" in r.url]
    assert listings
    assert all(listing.get("prefix") for listing in listings)
