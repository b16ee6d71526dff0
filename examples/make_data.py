"""Rebuilds examples/data from the tab-separated files beside this one."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

HERE = Path(__file__).parent

for path in sorted(HERE.glob("*.tsv")):
    table = pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter="\t"))
    rows = [
        {"doc_id": path.stem, "seq": seq, "speaker": None, **row}
        for seq, row in enumerate(table.to_pylist())
    ]
    texts = [(name, pa.string()) for name in ("speaker", "source", "translation")]
    schema = pa.schema([("doc_id", pa.string()), ("seq", pa.int64()), *texts])
    pq.write_table(pa.Table.from_pylist(rows, schema), HERE / "data" / f"{path.stem}.parquet")
