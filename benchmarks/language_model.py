"""Measure a language model: held-out perplexity, and how well it tells good swaps from bad ones.

    python benchmarks/language_model.py MODEL PARQUET...

The swaps are made in lines of the `reference` column whose only pronoun is a subject that an
auxiliary follows. A grammatical swap gives it another person and makes the auxiliary agree. An
ungrammatical one leaves an auxiliary that no longer agrees. A repair undoes a grammatical swap.
"""

import argparse
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from pronoun_repair.engine.editing.lm_file import KenLm, load_lm
from pronoun_repair.engine.editing.lm_filter import LmFilter
from pronoun_repair.engine.editing.lm_tokens import tokenise
from pronoun_repair.schemas.persons import PERSON_OF, PERSONS

# The forms for I, for he, she and it, and for the rest.
AUXILIARIES = [
    ("am", "is", "are"),
    ("was", "was", "were"),
    ("have", "has", "have"),
    ("do", "does", "do"),
    ("don't", "doesn't", "don't"),
]
FORM = {"I": 0, "he": 1, "she": 1, "it": 1, "you": 2, "we": 2, "they": 2}
SUBJECT = re.compile(r"(?:^|(?<=, ))(I|you|he|she|it|we|they) ([a-z']+) ", re.IGNORECASE)
THRESHOLDS = (0.1, 0.2, 0.5, 1, 2)
LINES_PER_FILE = 500


def perplexity(model: KenLm, lines: Sequence[str]) -> str:
    scores = [score for line in lines for score in model.full_scores(" ".join(tokenise(line)))]
    known = [log_probability for log_probability, _, unknown in scores if not unknown]
    return (
        f"perplexity {10 ** -np.mean(known):.0f} over known tokens, "
        f"{1 - len(known) / len(scores):.1%} unknown"
    )


def swaps(line: str) -> Iterator[tuple[str, str]]:
    """Each swap's kind and the line after it."""
    found = SUBJECT.search(line)
    if not found or sum(token in PERSON_OF for token in tokenise(line)) != 1:
        return
    old = PERSON_OF[found[1].lower()]
    forms = next((forms for forms in AUXILIARIES if forms[FORM[old]] == found[2]), None)
    if forms is None:
        return
    for new in PERSONS:
        if new != old:
            start, end = line[: found.start()] + new, line[found.end() :]
            agreeing = f"{start} {forms[FORM[new]]} {end}"
            yield "grammatical", agreeing
            if (old, new) == ("he", "she"):
                yield "he to she", agreeing
            if forms[FORM[new]] != found[2]:
                yield "ungrammatical", f"{start} {found[2]} {end}"


def print_rises(name: str, lm: LmFilter, lines: Sequence[str]) -> None:
    rises = {"repair": [], "grammatical": [], "ungrammatical": [], "he to she": []}
    for line in lines:
        for kind, after in swaps(line):
            rise = lm.rise(line, after)
            rises[kind].append(rise)
            if kind == "grammatical":
                rises["repair"].append(1 / (1 + rise) - 1)
    for kind, values in rises.items():
        if values:
            quantiles = " ".join(f"{q:6.2f}" for q in np.quantile(values, [0.1, 0.5, 0.9]))
            vetoed = " ".join(f"{np.mean(np.array(values) > t):4.0%}" for t in THRESHOLDS)
            print(f"  {name:8}{kind:14}{len(values):5} | {quantiles} | {vetoed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("files", nargs="+", type=Path)
    args = parser.parse_args()
    model = load_lm(args.model)
    filters = {"neutral": LmFilter(args.model, 0), "plain": LmFilter(args.model, 0, neutral=False)}
    print(f"test, swap, count | rise at the 10th, 50th, 90th percentile | vetoed at {THRESHOLDS}")
    for file in args.files:
        column = pq.read_table(file, columns=["reference"])["reference"]
        lines = [line for line in column.to_pylist() if line]
        print(f"{file.name}: {perplexity(model, lines)}")
        usable = [line for line in lines if any(swaps(line))]
        sample = random.Random(0).sample(usable, min(len(usable), LINES_PER_FILE))
        for name, lm in filters.items():
            print_rises(name, lm, sample)


if __name__ == "__main__":
    main()
