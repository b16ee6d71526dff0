"""A Beam filesystem for memory:// that has no folders, like an object store."""

import hashlib
import io

from apache_beam.io.filesystem import FileMetadata, FileSystem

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
