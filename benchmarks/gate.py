"""What a pack gives up for speed: it is compared with itself without the gate, on the WMT sets.

The intervals are of a paired bootstrap: both get the same resamples of the source documents.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from harness import (
    ERROR_SETS,
    SCORE_HEADER,
    WMT,
    Model,
    Result,
    arguments,
    documents,
    measure,
    original,
    print_table,
    repair,
    score_cells,
)

from pronoun_repair.engine.judges.cascade.judge import PackJudge
from pronoun_repair.engine.stages import load_editor
from pronoun_repair.evaluation.repair_score import Tally, tally_line

RESAMPLES = 10_000


def main() -> None:
    args = arguments(__doc__).parse_args()
    model = Model(args.model, args.cache)
    model.cross_validate(documents(args.data, *ERROR_SETS))
    docs, editor = documents(args.data, *WMT), load_editor(PackJudge(model.pack).policy)
    gated = repair(docs, model.judge(docs, fitted_on=True), editor)
    model.remove_gate()
    ungated = repair(docs, model.judge(docs, fitted_on=True), editor)

    quick, slow = tallies(gated), tallies(ungated)
    size = len(slow)
    draws = np.random.default_rng(0).multinomial(size, [1 / size] * size, RESAMPLES)
    low, high = np.nanquantile(ratios(draws @ quick) - ratios(draws @ slow), [0.025, 0.975], 1)
    rows = [
        ["Without", *score_cells(measure(ungated))],
        ["With", *score_cells(measure(gated))],
        ["Difference", "", "", *map("{:+.3f} to {:+.3f}".format, low, high)],
    ]
    print_table("The gate", ("", *SCORE_HEADER), rows)


def tallies(results: Sequence[Result]) -> np.ndarray:
    """A row for each source document, summed over its translators."""
    found: dict[str, Tally] = defaultdict(Tally)
    for result in results:
        key = original(result.document)
        tally = tally_line(result.line.translation, result.repaired.repaired, result.reference)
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
