"""`pronoun-repair evaluate`: score a run against its references."""

import argparse
import json
import sys
from dataclasses import asdict

from ...schemas.errors import InputError
from ...schemas.messages import counted
from ..logs import beam_logs
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a run against human translations",
        description="Score a run's pronouns and text against the references in its shards.",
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
    from ...evaluation.scored_lines import ScoredRun
    from ...evaluation.tables import format_evaluation

    run = ScoredRun(args.folder, args.reference_column, args.by)
    lines = run.lines(args.strip_doc_prefix)
    with tqdm(lines, total=run.rows, unit=" lines", delay=2, leave=False, disable=None) as progress:
        result = evaluate(progress, resamples=args.resamples, seed=args.seed, bleu=not args.no_bleu)

    warnings = list(run.warnings)
    if result.lines_without_reference == result.lines:
        raise InputError(
            f"No line in {args.folder} has text in the column {run.reference!r}. Scoring needs "
            "human translations: name them with --reference-column."
        )
    if result.lines_without_reference:
        warnings.append(
            f"No reference for {counted(result.lines_without_reference, 'line')}. A swap there is "
            "neutral, and the pronoun and text scores leave such lines out."
        )
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)

    if args.json:
        options = {
            name: vars(args)[name] for name in ("by", "resamples", "seed", "strip_doc_prefix")
        }
        print(json.dumps({**asdict(result), "options": options, "warnings": warnings}, indent=2))
    else:
        print(format_evaluation(result, args.by or ""))
    return 0
