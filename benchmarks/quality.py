"""Measures how well a pack repairs real and planted errors, and how well it leaves good text."""

import json
import random
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from harness import (
    ERROR_SETS,
    SCORE_HEADER,
    WMT,
    Model,
    Result,
    arguments,
    documents,
    measure,
    print_table,
    repair,
    score_cells,
)

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.gender import OTHER_GENDER
from pronoun_repair.engine.judges.cascade.judge import PackJudge
from pronoun_repair.engine.stages import load_editor
from pronoun_repair.evaluation.repair_score import persons_in, tally_line
from pronoun_repair.schemas.persons import ROLES, Person
from pronoun_repair.schemas.records import spliced
from pronoun_repair.training.corpus import Document
from pronoun_repair.training.planting import main_gender, with_wrong_gender, with_wrong_subjects

SUBTITLE_SETS = ("bsd.test", "openmantra.test", "ted.tst2017")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--edits", type=Path, help="write the edits of real MT here, as JSON Lines")
    parser.add_argument("--errors-only", action="store_true", help="leave the other sets out")
    parser.add_argument("--min-confidence", type=float, nargs="+", default=[None])
    args = parser.parse_args()
    model = Model(args.model, args.cache)
    model.cross_validate(documents(args.data, *ERROR_SETS))
    for threshold in args.min_confidence:
        pack = replace(model.pack, settings=replace(model.pack.settings, min_confidence=threshold))
        print(f"\n# From a confidence of {pack.min_confidence}")
        report(args, model, load_editor(PackJudge(pack).policy))


def report(args: Namespace, model: Model, editor: Editor) -> None:
    def run(docs: Sequence[Document], fitted_on: bool = True) -> list[Result]:
        return repair(docs, model.judge(docs, fitted_on), editor)

    results = {name: run(documents(args.data, name)) for name in ERROR_SETS}
    wmt = [result for name in WMT for result in results[name]]
    real = wmt + results["chat.dev"]
    rows = {"wmt21.dev and wmt22.dev": wmt, **results}.items()
    print_table("Errors", ("Set", *SCORE_HEADER), ([n, *score_cells(measure(r))] for n, r in rows))
    systems = measure(wmt).groups.items()
    print_table(
        "WMT by system", ("System", *SCORE_HEADER), ([n, *score_cells(s)] for n, s in systems)
    )
    header = ("Confidence", "Proposals", "Better / worse / neutral", "precision")
    print_table("Confidence on real MT", header, reliability(real))
    if args.edits:
        args.edits.write_text("".join(f"{row}\n" for row in edit_rows(real)), "utf-8")
    if args.errors_only:
        return

    rows = []
    for name in (*ERROR_SETS[:3], *SUBTITLE_SETS):
        unique = {tuple(d.references): d for d in documents(args.data, name)}.values()
        docs = [replace(d, translations=d.references) for d in unique]
        score = measure(run(docs, name in ERROR_SETS))
        rows.append([name, f"{score.changed} of {score.lines:,}", f"{score.change_rate:.2%}"])
    print_table("References as the translation", ("Set", "Changed", "Share"), rows)

    planted = {
        name: run(
            [
                replace(d, translations=with_wrong_subjects(d.references, 0.1, d.doc_id))
                for d in documents(args.data, name)
            ],
            fitted_on=False,
        )
        for name in SUBTITLE_SETS
    }
    planted["together"] = [result for found in planted.values() for result in found]
    rows = ([name, *score_cells(measure(found))] for name, found in planted.items())
    print_table("One subject in ten planted", ("Set", *SCORE_HEADER), rows)

    rows = []
    biographies = documents(args.data, "biographies.dev")
    pronouns = model.pack.manifest.source_pronouns
    for forms, roles in (("subjects", ROLES[:1]), ("every form", ROLES)):
        for person in OTHER_GENDER:
            about = [d for d in biographies if main_gender(d.references) == person][:30]
            found = run(
                [
                    replace(d, translations=with_wrong_gender(d.references, pronouns, roles))
                    for d in about
                ]
            )
            wrong, left = (missing(found, person, after) for after in (False, True))
            rows.append([forms, person, len(about), wrong, f"{1 - left / wrong:.3f}"])
    print_table(
        "Mirrored gender errors", ("Planted in", "Right", "Documents", "Errors", "Recall"), rows
    )


def reliability(results: Sequence[Result]) -> Iterator[list[object]]:
    """Each proposal that the rewriter could make, applied alone."""
    steps = [
        (edit.confidence, tally_line(text, spliced(text, edit.splices), result.reference))
        for result in results
        if (text := result.line.translation)
        for edit in result.repaired.edits
        if edit.splices and edit.anchor is None
    ]
    for low, high in pairwise((0.5, 0.6, 0.7, 0.8, 0.9, 1.0)):
        band = [tally for confidence, tally in steps if low < confidence <= high]
        better, worse = sum(t.better for t in band), sum(t.worse for t in band)
        counts = f"{better} / {worse} / {len(band) - better - worse}"
        yield [f"{low} to {high}", len(band), counts, f"{better / max(better + worse, 1):.2f}"]


def edit_rows(results: Sequence[Result]) -> Iterator[str]:
    """Changed lines with their context, in a fixed random order."""
    changed = [r for r in results if r.repaired.repaired != r.line.translation]
    for r in random.Random(0).sample(changed, len(changed)):
        context = (r.document.translations or [])[max(0, r.index - 2) : r.index]
        row = {
            "doc_id": r.document.doc_id,
            "line": r.index,
            "context": [line.translation for line in context],
            "source": r.line.source,
            "translation": r.line.translation,
            "repaired": r.repaired.repaired,
            "reference": r.reference,
            "edits": [
                [e.from_person, e.to_person, round(e.confidence, 2)]
                for e in r.repaired.edits
                if e.outcome == "applied"
            ],
        }
        yield json.dumps(row, ensure_ascii=False)


def missing(results: Sequence[Result], person: Person, after: bool) -> int:
    """How many of the reference's pronouns of that person the text lacks."""
    texts = ((r.reference, r.repaired.repaired if after else r.line.translation) for r in results)
    return sum((persons_in(reference) - persons_in(text))[person] for reference, text in texts)


if __name__ == "__main__":
    main()
