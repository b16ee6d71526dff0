"""Helpers for the tests of `pronoun-repair run`."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pronoun_repair.cli.main import main

from support.corpus import SOURCES, TRANSLATIONS


def biography(name="a", **changes):
    """The columns of one document. A change to None drops its column."""
    columns = {
        "doc_id": [name] * len(SOURCES),
        "seq": list(range(len(SOURCES))),
        "source": SOURCES,
        "translation": TRANSLATIONS,
    }
    return {key: values for key, values in (columns | changes).items() if values is not None}


def long_document(lines=600, name="long"):
    order = [0, 1, *[2] * (lines - 3), 3]
    return [
        {"doc_id": name, "seq": seq, "source": SOURCES[n], "translation": TRANSLATIONS[n]}
        for seq, n in enumerate(order)
    ]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def write(path, data, **options):
    """`data` is a table, a dict of columns or a list of rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(data) if isinstance(data, list) else pa.table(data)
    pq.write_table(table, path, **options)
    return path


@dataclass
class Run:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def succeeded(self):
        return self.status == 0 and (self.folder / "_SUCCESS").exists()

    @property
    def stats(self):
        return json.loads((self.folder / "_stats.json").read_text())

    @property
    def manifest(self):
        return json.loads((self.folder / "_manifest.json").read_text())

    def table(self, name=""):
        return pq.read_table(self.folder / name)

    def column(self, column, name=""):
        return self.table(name)[column].to_pylist()


def run_command(capsys, output, *arguments):
    status = main(["run", *map(str, arguments), "--output", str(output)])
    return Run(status, *capsys.readouterr(), output)
