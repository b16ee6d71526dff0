"""Invented German-English documents, whose pronouns follow from the line before."""

import random

import pyarrow as pa
import pyarrow.parquet as pq

THINGS = [
    ("Der Tisch", "The table", "Er"),
    ("Der Garten", "The garden", "Er"),
    ("Die Lampe", "The lamp", "Sie"),
    ("Die Stadt", "The town", "Sie"),
    ("Das Haus", "The house", "Es"),
    ("Das Auto", "The car", "Es"),
]
PEOPLE = [
    ("Der Mann", "The man", "Er", "He"),
    ("Der Vater", "The father", "Er", "He"),
    ("Die Frau", "The woman", "Sie", "She"),
    ("Die Mutter", "The mother", "Sie", "She"),
]
QUALITIES = [("alt", "old"), ("klein", "small"), ("schön", "beautiful"), ("groß", "big")]


def write_german(path, documents, seed=0):
    rng = random.Random(seed)
    rows = []
    for number in range(documents):
        (first, first_en), (second, second_en) = rng.sample(QUALITIES, 2)
        noun, noun_en, pronoun, pronoun_en = rng.choice([*((*t, "It") for t in THINGS), *PEOPLE])
        lines = [
            (f"{noun} ist {first}.", f"{noun_en} is {first_en}."),
            (f"{pronoun} ist auch {second}.", f"{pronoun_en} is also {second_en}."),
            (f"Die Kinder sind {first}.", f"The children are {first_en}."),
            (f"Aber sie sind {second}.", f"But they are {second_en}."),
        ]
        rows += [
            {"doc_id": f"d{number:03}", "seq": seq, "source": source, "reference": reference}
            for seq, (source, reference) in enumerate(lines)
        ]
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path
