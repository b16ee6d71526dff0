"""Pryzant's inference as a user of transformers would write it, from Parquet to Parquet.

    python benchmarks/baseline.py INPUT OUTPUT [PACK]

Multilingual BERT in 32 bits reads five source lines for each line that has a pronoun, in batches
of 32, and the line's first pronoun becomes the predicted one. PACK is from `train pack --classifier
sentence`. Without it the head is untrained, which takes the same time. Prints the seconds that the
repair took after the model was loaded.
"""

import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from pronoun_repair.engine.judges.classifiers.sentence import CLASSES, WEIGHTS
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.training.planting import swapped

ENCODER = "google-bert/bert-base-multilingual-cased"
CONTEXT, BATCH = 4, 32


@torch.inference_mode()
def main(source: str, output: str, pack: str | None = None) -> None:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER, truncation_side="left")
    bert = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False)
    head = torch.nn.Linear(bert.config.hidden_size, len(CLASSES))
    model = torch.nn.ModuleDict({"bert": bert, "head": head}).eval()
    if pack:
        model.load_state_dict(load_file(Path(pack) / WEIGHTS))
    bert(**tokenizer(["。"], return_tensors="pt"))

    start = time.perf_counter()
    table = pq.read_table(source)
    ids, sources, repaired = (table[n].to_pylist() for n in ("doc_id", "source", "translation"))
    rows = [row for row, text in enumerate(repaired) if find_slots(text)]
    for batch in (rows[at : at + BATCH] for at in range(0, len(rows), BATCH)):
        contexts = [
            " ".join(sources[n] for n in range(max(0, row - CONTEXT), row) if ids[n] == ids[row])
            for row in batch
        ]
        lines = [sources[row] for row in batch]
        inputs = tokenizer(contexts, lines, padding=True, truncation=True, return_tensors="pt")
        predicted = head(bert(**inputs).last_hidden_state[:, 0]).argmax(1).tolist()
        for row, label in zip(batch, predicted, strict=True):
            persons = [slot.person for slot in find_slots(repaired[row]) if slot.person in CLASSES]
            if persons and persons[0] != CLASSES[label]:
                repaired[row] = swapped(repaired[row], {persons[0]: CLASSES[label]})
    pq.write_table(table.append_column("repaired", pa.array(repaired)), output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
