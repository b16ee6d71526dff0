"""Helpers for the tests of streams."""

from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.arrow import output_values

from support.corpus import documents


def episode(name, lines, seed=0):
    """The rows of one document, which may be longer than any context."""
    rows = documents(lines // 5 + 1, seed)[:lines]
    texts = ({"source": row["source"], "translation": row["translation"]} for row in rows)
    return [{"doc_id": name, "seq": seq, **text} for seq, text in enumerate(texts)]


def batch_result(rows, **settings):
    """The rows with their output columns, by document and seq."""
    repairer, repaired = Repairer(**settings), []
    for doc_id in sorted({row["doc_id"] for row in rows}):
        own = in_order(row for row in rows if row["doc_id"] == doc_id)
        texts = ([row[name] for row in own] for name in ("source", "translation"))
        lines = repairer.repair(*texts, doc_id=doc_id)
        repaired += [row | output_values(line) for row, line in zip(own, lines, strict=True)]
    return repaired


def in_order(rows):
    return sorted(rows, key=lambda row: (row["doc_id"], row["seq"]))
