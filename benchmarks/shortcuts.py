"""What the default pack gives up for speed: it is compared with itself, ungated and in 32 bits.

The intervals are of a paired bootstrap: both get the same resamples of the source documents.
Neither is cross-validated, so take only their difference from here.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import WMT, documents, original, print_table

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.pack import Pack
from pronoun_repair.evaluation.repair_score import RepairScore, Tally, tally_line
from pronoun_repair.schemas.pack import MANIFEST
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.training.corpus import Document

RESAMPLES = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("--sets", nargs="+", default=WMT)
    args = parser.parse_args()
    docs = documents(args.data, *args.sets)
    with tempfile.TemporaryDirectory() as folder:
        manifest = Pack.open(Settings()).manifest
        ungated = manifest.model_copy(update={"gate": None, "weights_from": "default"})
        Path(folder, MANIFEST).write_text(ungated.model_dump_json(), "utf-8")
        slow = tallies(Repairer(folder, device="cpu", quantise=False), docs)
    quick = tallies(Repairer(device="cpu"), docs)

    rows: list[list[object]] = []
    for name, found in (("No gate, 32 bits", slow), ("As it ships", quick)):
        score = RepairScore.of(Tally(*found.sum(0).tolist()))
        rows.append([name, f"{score.better} / {score.worse}", score.precision, score.net_repaired])
    size = len(slow)
    draws = np.random.default_rng(0).multinomial(size, [1 / size] * size, RESAMPLES)
    low, high = np.nanquantile(ratios(draws @ quick) - ratios(draws @ slow), [0.025, 0.975], 1)
    rows.append(["Difference, 95% interval", "", *map("{:+.3f} to {:+.3f}".format, low, high)])
    print_table(" and ".join(args.sets), ("", "Better / worse", "precision", "net_repaired"), rows)


def tallies(repairer: Repairer, docs: Sequence[Document]) -> np.ndarray:
    """A row for each source document, summed over its translators."""
    found: dict[str, Tally] = defaultdict(Tally)
    for document in docs:
        lines, key = document.translations or [], original(document)
        results = repairer.repair(
            [line.source for line in lines],
            [line.translation for line in lines],
            [line.speaker for line in lines],
        )
        for line, result, reference in zip(lines, results, document.references, strict=True):
            tally = tally_line(line.translation, result.repaired, reference.translation)
            found[key] = found[key].plus(tally)
    return np.array(list(found.values()))


def ratios(totals: np.ndarray) -> np.ndarray:
    """The precision and the net_repaired of each resample."""
    total = Tally(*totals.T)
    with np.errstate(invalid="ignore"):
        precision = total.better / (total.better + total.worse)
        return np.array([precision, total.closer / 2 / total.swappable])


if __name__ == "__main__":
    main()
