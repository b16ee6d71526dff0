"""Measures what a cast alone repairs in biographies, with no classifier.

    python benchmarks/cast.py FILE [--documents N] [--show]

FILE is Parquet with doc_id, seq, source, translation and reference. Each document's cast is its
subject: the names that open its first line, and the reference's commoner of he and she.
"""

import argparse
import re
from collections import Counter
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.schemas.cast import Cast, Member
from pronoun_repair.schemas.persons import PERSON_OF
from pronoun_repair.schemas.records import Excerpt, Line

Row = dict[str, Any]


def gendered(text: str) -> list[str]:
    persons = (PERSON_OF.get(word) for word in re.findall(r"[a-z]+", text.lower()))
    return [person for person in persons if person in ("he", "she")]


def subject_of(rows: list[Row]) -> Member | None:
    english = re.match(r"(.{2,40}?)(?: ?[(,]| was | is |$)", rows[0]["reference"])
    japanese = re.match(r"[^（(、は]{1,12}", rows[0]["source"])
    genders = Counter(person for row in rows for person in gendered(row["reference"]))
    if not (english and japanese and genders):
        return None
    # People go by their given name, which comes last in "Fujiwara no Teishi".
    parts = english[1].split()
    given = parts[-1] if "no" in parts or not parts[-1].isupper() else parts[0]
    person = "she" if genders["she"] > genders["he"] else "he"
    return Member((english[1], given), (japanese[0],), person, rows[0]["doc_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what a cast alone repairs.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--documents", type=int)
    parser.add_argument("--show", action="store_true", help="print each line made worse")
    args = parser.parse_args()
    table = pq.read_table(args.file).sort_by([("doc_id", "ascending"), ("seq", "ascending")])
    groups = groupby(table.to_pylist(), lambda row: row["doc_id"])
    documents = [list(rows) for _, rows in islice(groups, args.documents)]
    cast = Cast(tuple(member for rows in documents if (member := subject_of(rows))))
    editor = Editor(spacy_model=None, min_confidence=1, lm_filter=None, cast=cast)

    counts: Counter[str] = Counter()
    for rows in documents:
        lines = [Line(row["source"], row["translation"]) for row in rows]
        excerpt = Excerpt(lines, opening=lines[:1], doc_id=rows[0]["doc_id"])
        for row, result in zip(rows, editor.edit(excerpt, [()] * len(lines)), strict=True):
            wanted = gendered(row["reference"])
            before, after = (
                sum(a != b for a, b in zip(gendered(text), wanted, strict=False))
                for text in (row["translation"], result.repaired or "")
            )
            counts["lines"] += 1
            counts["with a wrong gender"] += before > 0
            counts["better"] += after < before
            counts["worse"] += after > before
            if args.show and after > before:
                print(f"{row['doc_id']}: {row['translation']}\n    {result.repaired}")
    print(
        f"{len(cast.members)} people declared;", ", ".join(f"{n:,} {k}" for k, n in counts.items())
    )


if __name__ == "__main__":
    main()
