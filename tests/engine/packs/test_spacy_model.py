import hashlib
import io
import json
import socket
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import spacy

from pronoun_repair.engine import rewrite
from pronoun_repair.engine.packs import spacy_model as parser
from pronoun_repair.engine.packs.spacy_model import ensure_parser, load_parser
from pronoun_repair.schemas.errors import ModelError

NAME = "xx_core_test_sm"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pronoun_repair.engine.packs.cache.user_cache_path", lambda _: tmp_path / "cache"
    )
    return tmp_path / "cache" / "spacy"


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """A conda channel on this machine with one model. Yields the package's file."""
    version = ".".join([*spacy.__version__.split(".")[:2], "0"])
    package = tmp_path / "channel" / "noarch" / f"spacy-model-{NAME}-{version}-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        config = tarfile.TarInfo(f"site-packages/{NAME}/{NAME}-{version}/config.cfg")
        archive.addfile(config, io.BytesIO())
    record = {
        "name": f"spacy-model-{NAME}",
        "version": version,
        "build": "0",
        "build_number": 0,
        "subdir": "noarch",
        "sha256": hashlib.sha256(package.read_bytes()).hexdigest(),
    }
    (package.parent / "repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "channel")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(parser, "_CHANNEL", f"http://127.0.0.1:{server.server_port}")
        yield package
        server.shutdown()


def test_many_first_users_fetch_once(cache, channel, caplog):
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(ensure_parser, [NAME] * 3))
    assert (folder / "config.cfg").is_file()
    assert caplog.text.count("Fetching the spaCy model") == 1


def test_a_corrupt_download_leaves_nothing(cache, channel):
    with tarfile.open(channel, "w:bz2") as archive:
        archive.addfile(tarfile.TarInfo(f"site-packages/{NAME}/other/config.cfg"), io.BytesIO())
    with pytest.raises(ModelError, match="Can't fetch"):
        ensure_parser(NAME)
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_an_unknown_model_is_named(cache, channel):
    with pytest.raises(ModelError, match="has no spaCy model xx_core_other_sm"):
        ensure_parser("xx_core_other_sm")


def test_offline_says_what_to_do(cache, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(parser, "_CHANNEL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ModelError, match="Connect to the network"):
            ensure_parser(NAME)


def test_a_folder_serves_instead_of_a_name():
    folder = str(ensure_parser(None))
    assert rewrite("He is here.", "he", "they", spacy_model=folder) == "They are here."


def test_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="neither a folder nor"):
        ensure_parser(str(tmp_path / "missing"))
    with pytest.raises(ModelError, match=r"no config\.cfg"):
        ensure_parser(str(tmp_path))
    (tmp_path / "config.cfg").touch()
    with pytest.raises(ModelError, match="Can't load"):
        load_parser(str(tmp_path))
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(ModelError, match="can't tag and parse English"):
        rewrite("He is here.", "he", "they", spacy_model=str(tmp_path))
