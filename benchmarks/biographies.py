"""Sets biographies of the Kyoto corpus aside, and plants errors in them.

Where the Japanese has no pronoun, most "she" become "he", and one "He was" in four becomes
"I was", "It was" or "She was". In a quarter of the articles for fitting, "her" changes too.
"""

import random
import re
from collections import defaultdict
from typing import Any
from zlib import crc32

import pyarrow as pa
import pyarrow.compute as pc

from pronoun_repair.engine.slots import find_slots
from pronoun_repair.schemas.persons import ROLES
from pronoun_repair.training.planting import swapped

LINES = 20
# Of every 20 articles, by a hash of their ids.
SHARES = {"test": (0, 1), "fit": (2, 3, 4)}
# Nine articles in ten are about men, so the set for fitting takes only this share of those.
MEN_FITTED = 0.12
# Each article has one of these shares of its lines with "she" spoiled.
SHE_RATES = (0.5, 0.7, 1.0)


def set_aside(kyoto: pa.Table) -> tuple[pa.Table, dict[str, list[dict[str, Any]]]]:
    """The corpus without the chosen articles, and their rows with errors, by `SHARES`' names."""
    articles: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in kyoto.filter(pc.field("domain") == "PNM").sort_by("seq").to_pylist():
        articles[row["doc_id"]].append(row)
    aside: list[str] = []
    sets = {}
    for name, share in SHARES.items():
        chosen = sorted(id for id in articles if crc32(id.encode()) % 20 in share)
        aside += chosen
        if name == "fit":
            chosen = [id for id in chosen if is_fitted(articles[id])]
        sets[name] = [
            planted(row, every_form=name == "fit" and number % 4 == 0)
            for number, id in enumerate(chosen)
            for row in articles[id][:LINES]
        ]
    return kyoto.filter(~pc.field("doc_id").isin(aside)), sets


def is_fitted(rows: list[dict[str, Any]]) -> bool:
    text = " ".join(row["reference"] for row in rows[:LINES])
    women, men = (len(re.findall(rf"\b{word}\b", text, re.I)) for word in ("she", "he"))
    return women > men or random.Random(rows[0]["doc_id"]).random() < MEN_FITTED


def planted(row: dict[str, Any], every_form: bool) -> dict[str, Any]:
    text, rng = row["reference"], random.Random(f"{row['doc_id']} {row['seq']}")
    if "彼" not in row["source"]:
        if text.startswith("He was ") and rng.random() < 0.25:
            text = rng.choice(("I", "It", "She")) + text.removeprefix("He")
        elif rng.random() < random.Random(row["doc_id"]).choice(SHE_RATES):
            text = swapped(text, {"she": "he"}, ROLES if every_form else ROLES[:1])
    kept = {name: row[name] for name in ("seq", "source", "reference")}
    row = {"doc_id": f"planted/{row['doc_id']}", **kept, "translation": text}
    return row | {"key": key_of(row)}


def key_of(row: dict[str, Any]) -> list[dict[str, Any]]:
    """For a translation that is its reference but for planted errors."""
    pairs = zip(find_slots(row["translation"]), find_slots(row["reference"]), strict=False)
    return [
        {"start": ours.start, "label": "wrong", "persons": [theirs.person]}
        for ours, theirs in pairs
        if ours.person != theirs.person
    ]
