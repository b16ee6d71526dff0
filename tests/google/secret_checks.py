"""`--judge-key-secret`, through Google's client, on a stand-in for Secret Manager."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
import pytest
from google.cloud import secretmanager
from google.cloud.secretmanager_v1.services.secret_manager_service import transports

from support.chat_server import ChatServer
from support.runs import biography, run_command, write

NAME, KEY = "projects/p/secrets/judge/versions/latest", "sk-from-the-secret"


def access(request, context):
    if request.name != NAME:
        context.abort(grpc.StatusCode.PERMISSION_DENIED, "not for this account")
    return secretmanager.AccessSecretVersionResponse(payload={"data": f"{KEY}\n".encode()})


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    handler = grpc.unary_unary_rpc_method_handler(
        access,
        secretmanager.AccessSecretVersionRequest.deserialize,
        secretmanager.AccessSecretVersionResponse.serialize,
    )
    service = grpc.method_handlers_generic_handler(
        "google.cloud.secretmanager.v1.SecretManagerService", {"AccessSecretVersion": handler}
    )
    server = grpc.server(ThreadPoolExecutor(1), [service])
    channel = grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    transport = transports.SecretManagerServiceGrpcTransport(channel=channel)
    client = partial(secretmanager.SecretManagerServiceClient, transport=transport)
    monkeypatch.setattr(secretmanager, "SecretManagerServiceClient", client)
    monkeypatch.setenv("OPENAI_API_KEY", "")
    server.start()
    with ChatServer() as judge:

        def run(name):
            flags = [*judge.flags, "--judge-key-secret", name, "--verbose"]
            data = write(tmp_path / "a.parquet", biography())
            return run_command(capsys, tmp_path / "out", data, *flags), judge.keys

        yield run
    server.stop(None)


def test_the_key_reaches_the_judge_and_nothing_else(run, caplog):
    result, keys = run(NAME)
    assert (result.succeeded, keys) == (True, [f"Bearer {KEY}"])
    files = [path.read_bytes() for path in result.folder.rglob("*") if path.is_file()]
    assert KEY not in result.out + result.err + caplog.text + repr(files)


def test_a_secret_that_cannot_be_read_is_explained(run):
    result, keys = run(NAME.replace("judge", "other"))
    assert (result.status, keys) == (1, [])
    assert "roles/secretmanager.secretAccessor" in result.err
