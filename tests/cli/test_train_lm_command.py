import argparse
import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.commands import train_lm
from pronoun_repair.engine.editing.lm_file import load_lm
from pronoun_repair.schemas.errors import InputError

from support.optional import needs_kenlm


def train(command):
    parser = argparse.ArgumentParser()
    train_lm.add_parser(parser.add_subparsers())
    args = parser.parse_args(["lm", *command.split()])
    return args.handler(args)


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus/deep").mkdir(parents=True)
    table = pa.table({"reference": ["Apples fall.", None], "seq": [0, 1]})
    pq.write_table(table, "corpus/a.parquet")
    Path("corpus/deep/b.txt.gz").write_bytes(gzip.compress(b"Pears ripen.\r\n\r\n"))
    Path("corpus/_notes.txt").write_text("Ignored.")
    Path("c.en").write_text("Plums dry.", encoding="utf-8-sig")
    Path("latin.txt").write_text("café au lait", encoding="latin-1")
    Path("cut.parquet").write_bytes(Path("corpus/a.parquet").read_bytes()[:-20])


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz"])
@needs_kenlm
def test_reads_files_folders_and_globs_once_each(capsys, suffix):
    assert train(f"corpus corpus/a.parquet *.en --output new/lm.arpa{suffix}") == 0
    assert "9 tokens in 3 lines" in capsys.readouterr().out
    model = load_lm(Path(f"new/lm.arpa{suffix}"))
    assert all(word in model for word in ["apples", "pears", "plums"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("*.none --output lm.arpa", r"no text at \*.none"),
        ("corpus --column english --output lm.arpa", "a.parquet has no column.*reference, seq"),
        ("corpus --column seq --output lm.arpa", "a.parquet holds int64"),
        ("cut.parquet --output lm.arpa", "cut.parquet as Parquet"),
        ("latin.txt --output lm.arpa", "latin.txt is not UTF-8"),
        ("c.en --output c.en", "one of the inputs"),
        ("c.en --output corpus", "is a folder"),
        ("c.en --output latin.txt/lm.arpa", "Can't write"),
    ],
)
def test_bad_input_is_explained(command, message):
    with pytest.raises(InputError, match=message):
        train(command)
