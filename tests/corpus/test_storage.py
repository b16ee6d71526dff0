"""Object stores that need no real server. S3 and Cloud Storage have the same contract elsewhere."""

import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from pronoun_repair.corpus import storage

from support.memory_store import MemoryStore
from support.store_contract import StoreContract


class TestAnyFilesystemOfBeams(StoreContract):
    @pytest.fixture
    def root(self):
        return f"{MemoryStore.scheme()}://bucket/{uuid.uuid4().hex}"


class _Pages(BaseHTTPRequestHandler):
    """S3 may give an empty page before the last, as after many deletions. SeaweedFS never does."""

    def do_GET(self):
        page = "<IsTruncated>true</IsTruncated><NextContinuationToken>on</NextContinuationToken>"
        if "continuation-token=on" in self.path:
            page = (
                "<IsTruncated>false</IsTruncated><Contents><Key>c/a</Key><Size>1</Size>"
                "<ETag>1</ETag><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"<ListBucketResult>{page}</ListBucketResult>".encode())


def test_an_empty_page_does_not_end_a_listing(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with HTTPServer(("127.0.0.1", 0), _Pages) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        options = PipelineOptions(
            [],
            s3_endpoint_url=f"http://127.0.0.1:{server.server_port}",
            s3_access_key_id="test",
            s3_secret_access_key="test",
            s3_region_name="us-east-1",
        )
        monkeypatch.setattr(FileSystems, "_pipeline_options", options)
        try:
            assert storage.names_under("s3://bucket/c") == ["a"]
        finally:
            server.shutdown()
