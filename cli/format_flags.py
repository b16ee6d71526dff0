"""The flags that say how to read text files."""

import argparse
from dataclasses import fields

from ..schemas.columns import Columns, Reading

_ALIGNED = {
    "source": "the Japanese lines; each INPUT is then a translation of them, line for line",
    "doc_id": "a document id for each line, such as OPUS's .ids or WMT's .docs",
    "reference": "a right translation of each line, which only scoring reads",
}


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
