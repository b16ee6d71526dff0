"""The flags that say how to read tables and text files."""

import argparse
from dataclasses import fields

from ..schemas.columns import Columns, Reading

_COLUMNS = {
    "doc_id": "the document's id; without one, each file is a document",
    "seq": "the line's place in its document; without one, file order holds",
    "source": "the line in the source language",
    "translation": "its English translation",
    "speaker": "who says the line, if known",
    "reference": "a right translation, if any, which only scoring reads",
}
_ALIGNED = {
    "source": "the Japanese lines; each INPUT is then a translation of them, line for line",
    "doc_id": "a document id for each line, such as OPUS's .ids or WMT's .docs",
    "reference": "a right translation of each line, which only scoring reads",
}


def add_column_flags(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    columns = parser.add_argument_group("columns", "Each is looked for under its own name.")
    for role, meaning in _COLUMNS.items():
        columns.add_argument(f"--{role.replace('_', '-')}-column", metavar="NAME", help=meaning)
    return columns


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def add_format_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "text files", "Files such as corpus.ja, corpus.en and corpus.ids pair up with no flag."
    )
    group.add_argument(
        "--encoding", metavar="NAME", help="such as utf-8 or cp932 (default: found from the file)"
    )
    group.add_argument(
        "--tsv-quotes",
        choices=["csv", "text"],
        help="whether quotes in a TSV enclose cells, as in CSV (default: found from the file)",
    )
    for role, meaning in _ALIGNED.items():
        group.add_argument(f"--{role.replace('_', '-')}-file", metavar="FILE", help=meaning)


def reading_from(args: argparse.Namespace) -> Reading:
    columns = {role.name: getattr(args, f"{role.name}_column") for role in fields(Columns)}
    aligned = {role: getattr(args, f"{role}_file") for role in _ALIGNED}
    return Reading(
        columns={role: name for role, name in columns.items() if name is not None},
        encoding=args.encoding,
        tsv_quotes=args.tsv_quotes,
        aligned={role: path for role, path in aligned.items() if path is not None},
    )
