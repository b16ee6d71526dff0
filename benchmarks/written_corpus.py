"""Writes the corpus that the default pack's second encoder is fine-tuned on, as Parquet.

A frontier language model wrote the texts in `written/`, one file for each genre. OUTPUT also gets
`open-sample.parquet`, a sample of the open corpora.
"""

import argparse
from pathlib import Path
from zlib import crc32

import pyarrow as pa
import pyarrow.parquet as pq
from keyed_sets import Row, read, scenes

HERE = Path(__file__).parent
BLOCK_LINES = 20
# One in this many blocks of each corpus is taken.
SAMPLED = {"ntrex.test": 1, "xpersona.dev": 2, "ami.dev": 2, "novels-llm.train": 60}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("output", type=Path, help="a folder")
    args = parser.parse_args()
    corpora = {
        f"written-{path.stem}": [row | {"reference": row["translation"]} for row in scenes(path)]
        for path in HERE.glob("written/*.txt")
    }
    corpora["open-sample"] = [
        row for name, step in SAMPLED.items() for row in sample(read(args.data, name), step)
    ]
    args.output.mkdir(parents=True, exist_ok=True)
    columns = ("doc_id", "seq", "speaker", "source", "reference")
    for name, rows in corpora.items():
        table = pa.table({column: [row.get(column) for row in rows] for column in columns})
        pq.write_table(table, args.output / f"{name}.parquet")


def sample(rows: list[Row], step: int) -> list[Row]:
    """Each block of lines becomes a document."""
    blocks = [row | {"doc_id": f"{row['doc_id']}/{row['seq'] // BLOCK_LINES}"} for row in rows]
    return [row for row in blocks if crc32(row["doc_id"].encode()) % step == 0]


if __name__ == "__main__":
    main()
