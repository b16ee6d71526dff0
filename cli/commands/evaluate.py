"""`pronoun-repair evaluate`: score a run against its references or its key."""

import argparse
import json
import sys
from dataclasses import asdict
from typing import Any

from ...schemas.errors import InputError
from ...schemas.messages import counted
from ..logs import beam_logs
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a run against human translations or a key",
        description="Score a run's pronouns and text against the references in its shards, "
        "and by a key to its wrong pronouns if they have one.",
    )
    parser.add_argument("folder", metavar="DIR", help="the --output folder of a run")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument("--by", metavar="COLUMN", help="also score each value of this column")
    parser.add_argument(
        "--reference-column",
        metavar="COLUMN",
        help="the human translations (default: the run's reference column)",
    )
    parser.add_argument(
        "--key-column", metavar="COLUMN", help="the lists of wrong pronouns (default: key)"
    )
    parser.add_argument(
        "--no-bleu", action="store_true", help="leave out BLEU and chrF, the slow part"
    )
    intervals = parser.add_argument_group("intervals, from resampling documents")
    intervals.add_argument(
        "--strip-doc-prefix",
        action="store_true",
        help="ignore ids up to the first slash, so that system-a/12 and system-b/12 are one "
        "document",
    )
    intervals.add_argument(
        "--resamples", type=int, default=1000, metavar="N", help="0 for none (default: %(default)s)"
    )
    intervals.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    parser.set_defaults(handler=_evaluate)


@beam_logs(verbose=False)
def _evaluate(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ...evaluation.evaluate import evaluate
    from ...evaluation.key_score import key_score
    from ...evaluation.scored_lines import ScoredRun
    from ...evaluation.tables import format_evaluation, format_key_score

    run = ScoredRun(args.folder, args.reference_column, args.by, args.key_column)
    warnings, tables, figures = list(run.warnings), [], {}
    sampling = {"resamples": args.resamples, "seed": args.seed}
    if run.key:
        score = key_score(run.keyed_lines(args.strip_doc_prefix), **sampling)
        figures = asdict(score)
        tables.append(format_key_score(score, args.by or ""))
    if run.reference:
        lines = run.lines(args.strip_doc_prefix)
        with tqdm(lines, total=run.rows, unit=" lines", delay=2, leave=False, disable=None) as bar:
            result = evaluate(bar, **sampling, bleu=not args.no_bleu)
        if result.lines_without_reference == result.lines and not run.key:
            raise InputError(
                f"No line in {args.folder} has text in the column {run.reference!r}. Scoring "
                "needs human translations: name them with --reference-column."
            )
        if result.lines_without_reference:
            warnings.append(
                f"No reference for {counted(result.lines_without_reference, 'line')}. A swap "
                "there is neutral, and the pronoun and text scores leave such lines out."
            )
        figures = _merged(figures, asdict(result))
        tables.append(format_evaluation(result, args.by or ""))
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)

    if args.json:
        options = {
            name: vars(args)[name] for name in ("by", "resamples", "seed", "strip_doc_prefix")
        }
        print(json.dumps({**figures, "options": options, "warnings": warnings}, indent=2))
    else:
        print("\n\n".join(tables))
    return 0


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The two kinds of score share only `intervals` and `groups`."""
    shared = first.keys() & second.keys()
    return first | second | {name: _merged(first[name], second[name]) for name in shared}
