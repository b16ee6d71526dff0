"""What `storage` must do in every object store. A subclass has `root`, the URL of a new folder."""

import errno
import os
import time

import pytest

from pronoun_repair.corpus import storage
from pronoun_repair.corpus.inputs import find_inputs


def put(root, *names):
    for name in names:
        storage.put(f"{root}/{name}", b"PAR1")


class StoreContract:
    def test_a_name_is_never_a_glob(self, root):
        put(root, "ep1.parquet", "ep2.parquet", "ep[12].parquet", "e*/a", "ex/a")
        storage.delete(f"{root}/ep[12].parquet")
        storage.delete(f"{root}/e*")
        assert sorted(storage.names_under(root)) == ["ep1.parquet", "ep2.parquet", "ex/a"]

    @pytest.mark.parametrize(
        "pattern", ["c/**/*.parquet", "c/20*", "c/*.parquet", "c/*/b.parquet", "c/**", "c/20?4/x"]
    )
    def test_a_glob_finds_what_it_does_on_a_disk(self, root, tmp_path, pattern):
        names = ["c/a.parquet", "c/2024/b.parquet", "c/2024/x/c.parquet", "c/old/d.parquet"]
        found = []
        for place in root, str(tmp_path):
            put(place, *names, "cc/e.parquet")
            found.append(list(find_inputs([f"{place}/{pattern}"], f"{place}/out").paths))
        assert found[0] == found[1] != []

    def test_a_missing_object_is_not_found(self, root):
        for read in storage.read_bytes, storage.open_file, storage.stamp, storage.checksum:
            with pytest.raises(FileNotFoundError) as raised:
                read(f"{root}/none")
            assert raised.value.errno == errno.ENOENT

    def test_a_stamp_follows_the_content_and_not_the_time_zone(self, root, monkeypatch):
        storage.put(path := f"{root}/a", b"one")
        stamps = set()
        with monkeypatch.context() as patch:
            # At any date, one of the last two has summer time.
            for zone in "UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "AEST-10AEDT,M10.1.0,M4.1.0/3":
                patch.setenv("TZ", zone)
                time.tzset()
                stamps.add((storage.stamp(path), storage.stamps([path])[path]))
        time.tzset()
        [(stamp, _)] = stamps
        storage.put(path, b"one")
        assert storage.stamp(path) == stamp
        storage.put(path, b"two")
        assert storage.stamp(path) != stamp

    def test_any_part_of_a_file_can_be_read(self, root):
        storage.put(f"{root}/a", data := os.urandom(1_000_000))
        with storage.open_file(f"{root}/a") as file:
            for start, size in (999_992, 100), (5, 600_000), (300_000, 1):
                file.seek(start)
                assert file.read(size) == data[start : start + size]
        storage.put(f"{root}/empty", b"")
        assert storage.read_bytes(f"{root}/empty") == b""
