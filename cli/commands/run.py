"""`pronoun-repair run`: files of lines in, repaired shards and statistics out."""

import argparse
from contextlib import closing, suppress

from ...engine.packs.imports import BEAM_INFERENCE, import_without_torch
from ...schemas.errors import InputError
from ...transforms.judge_key import check_key_secret
from ..format_flags import add_column_flags, add_format_flags, positive, reading_from
from ..judge_flags import batch_files_from
from ..logs import add_log_flags, logged
from ..settings_flags import add_settings_flags, settings_from
from ..worker_flags import add_worker_flags


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "run",
        help="repair Parquet, CSV, TSV, JSON Lines or line-aligned text files",
        usage="%(prog)s INPUT... --output DIR [options] [Beam options]",
        description="Write a repaired copy of each file, as Parquet. The same command again "
        "does only what is unfinished or out of date.",
        epilog="Any other option goes to Apache Beam, such as --runner.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, folder or glob")
    add("--output", required=True, metavar="DIR", help="a new folder, or an earlier run's")
    add("--cast", metavar="FILE", help="a TOML or CSV file of people and their pronouns")
    add("--limit", type=positive, metavar="LINES", help="take only the first lines of the input")
    add("--dry-run", action="store_true", help="check the input, say what is to do, and stop")
    add("--force", action="store_true", help="repair again what is up to date")
    add("--prune", action="store_true", help="delete the shards whose input is gone")
    add("--watch", action="store_true", help="keep going, and repair files as they arrive")
    add(
        "--interval",
        type=_seconds,
        metavar="SECONDS",
        help="how often --watch looks (default: 5, or 60 with a remote runner)",
    )
    add("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    add_log_flags(parser)
    add_worker_flags(parser)

    columns = add_column_flags(parser)
    columns.add_argument(
        "--doc-scope",
        choices=["global", "file"],
        default="global",
        help="whether an id means one document in all files (the default) or only in its own",
    )
    add_format_flags(parser)
    add_settings_flags(parser, batch_files=True)
    parser.set_defaults(
        handler=logged(_run), unknown_options=[], flags=list(parser._option_string_actions)
    )


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e9:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    if args.interval and not args.watch:
        raise InputError("--interval is for --watch. Give both or neither.")
    batch_files = batch_files_from(args)
    batch_files.check(settings)
    check_key_secret(args.judge_key_secret, settings)
    if args.watch and settings.judge and (args.judge_requests or not settings.judge_url):
        raise InputError("--watch can't wait for batch files. Give --judge-url instead.")
    import_without_torch(BEAM_INFERENCE)
    from ...beam_pipeline.launch import RunOptions, launch
    from ...beam_pipeline.runners.runner import Runner
    from ...beam_pipeline.watch import watch
    from ..run_summary import JsonReporter, RunReporter

    runner = Runner(args.unknown_options, args.workers, args.submit_only, args.flags)
    options = RunOptions(
        inputs=args.inputs,
        output=args.output,
        settings=settings,
        cast=args.cast,
        reading=reading_from(args),
        doc_scope=args.doc_scope,
        limit=args.limit,
        dry_run=args.dry_run,
        force=args.force,
        prune=args.prune,
        batch_files=batch_files,
        key_secret=args.judge_key_secret,
    )
    reporter = JsonReporter() if args.log_format == "json" else RunReporter()
    with closing(runner.engines):
        if args.watch:
            watch(options, runner, reporter, args.interval)
        else:
            launch(options, runner, reporter)
    return 0
