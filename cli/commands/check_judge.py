"""`pronoun-repair check-judge`: how well a language model, or a pack, repairs a keyed drama."""

import argparse
import json
from dataclasses import asdict

from ..judge_flags import batch_files_from, cost, pending_summary
from ..settings_flags import add_settings_flags, settings_from
from ..terminal import show

_SHOWN = 5
# A judge is good enough to leave unattended if it has both, and worth a review with the second.
_GOOD, _USEFUL = (0.9, 0.6), (0.7, 0.3)


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "check-judge",
        help="score a judge on a drama whose wrong pronouns are known",
        description="Repair a bundled drama of about 200 cues, and score the result by its key. "
        "Without --judge, this scores the pack.",
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_settings_flags(parser, batch_files=True)
    parser.set_defaults(handler=_check)


def _check(args: argparse.Namespace) -> int:
    from ...engine.judges.chat.batch import settle
    from ...engine.judges.chat.judge import ChatJudge
    from ...engine.stages import Engine
    from ...evaluation.drama import Drama
    from ...evaluation.key_score import count_line
    from ...evaluation.tables import format_key_score

    settings, files, drama = settings_from(args), batch_files_from(args), Drama()
    files.check(settings)
    engine = Engine(settings)
    if isinstance(judge := engine.judge, ChatJudge) and (
        pending := settle(judge.requests([drama.excerpt]), judge.cache, settings, files)
    ):
        show(*pending_summary(pending))
        return 0
    results = engine.repair([drama.excerpt])[0]
    score, usage = drama.score(results), judge.take_usage()
    if args.json:
        print(json.dumps(asdict(score) | {"usage": asdict(usage)}, indent=2))
        return 0

    show(*format_key_score(score, "drama").split("\n"))
    counted = ((line, count_line(line)) for line in drama.keyed(results))
    mistakes = [line for line, counts in counted if counts["spoiled"] or counts["futile"]]
    for line in mistakes[:_SHOWN]:
        show("", "A wrong edit:", f"  - {line.translation}", f"  + {line.repaired}")
    show("", _advice(score.right, score.net_fixed))
    if usage.requests:
        show(f"It took {cost(usage)}.")
    return 0


def _advice(right: float, net_fixed: float) -> str:
    if right >= _GOOD[0] and net_fixed >= _GOOD[1]:
        return "Good: it mends most wrong pronouns, and nearly all its edits are right."
    if right >= _USEFUL[0] and net_fixed >= _USEFUL[1]:
        return "Useful, if someone reviews its edits."
    return "Too weak for dialogue. Try a stronger language model."
