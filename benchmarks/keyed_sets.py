"""Writes the keyed sets that the bundled packs are fitted and tested on.

OUTPUT gets `fit/` and `test/`, and `kyoto.train.parquet` without the biographies of either.
A frontier language model labelled the keys in `keys/`, and wrote and labelled `scenes/`.
A human translation gets an empty key: all its pronouns count as right.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any
from zlib import crc32

import pyarrow as pa
import pyarrow.parquet as pq
from biographies import key_of, set_aside

HERE = Path(__file__).parent
# Their licences allow measuring, and not fitting.
HUMAN = {"fit": [], "test": ["bsd.test", "openmantra.test", "ted.tst2016"]}
GAME_LINES = 40
Row = dict[str, Any]
# A pronoun with its right persons: I{he} is wrong, and we{~I} is right, as "I" would be.
_MARKED = re.compile(r"(\w+)\{(~?)([^}]*)\}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("output", type=Path, help="a folder")
    args = parser.parse_args()
    kyoto, biographies = set_aside(pq.read_table(args.data / "ja-en/open/kyoto.train.parquet"))
    for part in ("fit", "test"):
        sets = {"biographies": biographies[part], **human(args.data, part)}
        sets["scenes"] = scenes(HERE / f"scenes/{part}.txt")
        sets["scenes-no-speakers"] = [row | {"speaker": None} for row in sets["scenes"]]
        for path in sorted(HERE.glob(f"keys/{part}-*.json")):
            sets[path.stem.removeprefix(f"{part}-")] = with_keys(args.data, path)
        if part == "fit":
            for path in args.data.glob("ja-en/keyed/*.parquet"):
                sets[f"{path.stem}.keyed"] = pq.read_table(path).to_pylist()
            planted = read(args.data, "biographies.dev")
            sets["biographies.dev"] = [row | {"key": key_of(row)} for row in planted]
        (args.output / part).mkdir(parents=True, exist_ok=True)
        for name, rows in sets.items():
            pq.write_table(pa.Table.from_pylist(rows), args.output / part / f"{name}.parquet")
    pq.write_table(kyoto, args.output / "kyoto.train.parquet")


def read(data: Path, name: str) -> list[Row]:
    return pq.read_table(next(data.glob(f"ja-en/*/{name}.parquet"))).to_pylist()


def human(data: Path, part: str) -> dict[str, list[Row]]:
    """Each part also gets the first lines of a quarter of a game's dialogue files."""
    sets = {name: read(data, name) for name in HUMAN[part]}
    sets["game"] = [
        row
        for row in read(data, "cataclysm-dda")
        if crc32(row["doc_id"].encode()) % 4 == (part == "test") and row["seq"] < GAME_LINES
    ]
    return {
        f"human-{name}": [row | {"translation": row["reference"], "key": []} for row in rows]
        for name, rows in sets.items()
    }


def with_keys(data: Path, path: Path) -> list[Row]:
    """The file names a set, and holds each line's key by its doc_id and its seq."""
    stored = json.loads(path.read_bytes())
    return [
        row | {"key": stored["keys"][row["doc_id"]].get(str(row["seq"]), [])}
        for row in read(data, stored["set"])
        if row["doc_id"] in stored["keys"]
    ]


def scenes(path: Path) -> list[Row]:
    """A line `# title` opens a scene, and each other is `speaker|source|marked translation`."""
    rows, title = [], ""
    for line in filter(None, path.read_text("utf-8").splitlines()):
        if line.startswith("#"):
            title = line.removeprefix("# ")
            continue
        speaker, source, marked = line.split("|")
        key = [
            {
                "start": len(_MARKED.sub(r"\1", marked[: found.start()])),
                "label": "either" if found[2] else "wrong",
                "persons": re.findall(r"\w+", found[3]),
            }
            for found in _MARKED.finditer(marked)
        ]
        texts = {"speaker": speaker, "source": source, "translation": _MARKED.sub(r"\1", marked)}
        rows.append({"doc_id": title, "seq": len(rows), **texts, "key": key})
    return rows


if __name__ == "__main__":
    main()
