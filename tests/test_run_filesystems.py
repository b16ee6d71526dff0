"""A run through Beam's filesystem interface alone, on a store that has no folders."""

import hashlib
import io

import pyarrow.parquet as pq
from apache_beam.io.filesystem import FileMetadata, FileSystem
from corpus import REFERENCES
from runs import biography, run_command, write

OBJECTS = {}


class Upload(io.BytesIO):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def close(self):
        OBJECTS[self.path] = self.getvalue()
        super().close()


class MemoryStore(FileSystem):
    join = split = mkdirs = copy = size = last_updated = None

    @classmethod
    def scheme(cls):
        return "memory"

    def has_dirs(self):
        return False

    def _list(self, prefix):
        return [self.metadata(path) for path in list(OBJECTS) if path.startswith(prefix)]

    def create(self, path, *_):
        return Upload(path)

    def open(self, path, *_):
        return io.BytesIO(OBJECTS[path])

    def rename(self, sources, destinations):
        OBJECTS.update(zip(destinations, map(OBJECTS.pop, sources), strict=True))

    def exists(self, path):
        return path in OBJECTS

    def checksum(self, path):
        return hashlib.sha256(OBJECTS[path]).hexdigest()

    def metadata(self, path):
        return FileMetadata(path, len(OBJECTS[path]))

    def delete(self, paths):
        for path in paths:
            del OBJECTS[path]


def test_inputs_cast_and_output_in_a_store(capsys, tmp_path, tiny_pack):
    OBJECTS["memory://b/in/x/a.parquet"] = write(tmp_path / "a", biography()).read_bytes()
    OBJECTS["memory://b/cast.csv"] = b"en,pronouns\nKen,he\n"
    flags = ["--model", tiny_pack, "--cast", "memory://b/cast.csv"]

    assert run_command(capsys, "memory://b/in-out/", "memory://b/in", *flags).status == 0
    names = {path.partition("in-out/")[2] for path in OBJECTS if "in-out" in path}
    assert names == {"x/a.parquet", "_index", "_manifest.json", "_stats.json", "_SUCCESS"}
    shard = pq.read_table(io.BytesIO(OBJECTS["memory://b/in-out/x/a.parquet"]))
    assert shard["repaired"].to_pylist() == REFERENCES

    again = run_command(capsys, "memory://b/in-out", "memory://b/in/*/*.parquet", *flags)
    assert "Skipping 1 file" in again.err
