"""`pronoun-repair stream`: JSON rows from one topic in, repaired rows into another."""

import argparse

from ...engine.packs.imports import BEAM_INFERENCE, import_without_torch
from ...schemas.columns import Columns
from ...schemas.errors import InputError
from ...schemas.messages import notify
from ...transforms.timing import Timing
from ..logs import add_log_flags, logged
from ..settings_flags import add_settings_flags, settings_from
from ..worker_flags import add_worker_flags

_DEAD_LETTER_SUFFIX = "-dead-letters"
_ROLES = ("doc_id", "seq", "source", "translation", "speaker")


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "stream",
        help="repair JSON rows from Kafka or Pub/Sub as they arrive",
        usage="%(prog)s INPUT --output TOPIC [options] [Beam options]",
        description="Read one JSON object from each message, and write it to another topic with "
        "its repair, until stopped. A topic is kafka://HOST:PORT/TOPIC or "
        "projects/PROJECT/topics/TOPIC. Without --runner, Kafka is read by a Flink cluster that "
        "is started on this machine, which needs a JDK and Maven.",
        epilog="Any other option goes to Apache Beam, such as --runner or --parallelism.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="a topic, or projects/PROJECT/subscriptions/NAME")
    add("--output", required=True, metavar="TOPIC", help="the topic for repaired rows")
    add(
        "--dead-letters",
        metavar="TOPIC",
        help=f"the topic for bad rows (default: the output's name and {_DEAD_LETTER_SUFFIX})",
    )
    add("--state", metavar="DIR", help="where Kafka on this machine keeps its checkpoints")
    add("--cast", metavar="FILE", help="a TOML or CSV file of people and their pronouns")
    add_log_flags(parser)
    add_worker_flags(parser)

    add = parser.add_argument_group("waiting for context").add_argument
    for name, kind, metavar, meaning in (
        ("max_delay", float, "SECONDS", "the longest that a line waits for its context"),
        ("idle_timeout", float, "SECONDS", "how long after its last line a document is forgotten"),
        ("first_seq", int, "N", "the seq of a document's first line"),
    ):
        default = getattr(Timing, name)
        flag, text = f"--{name.replace('_', '-')}", f"{meaning} (default: {default})"
        add(flag, type=kind, default=default, metavar=metavar, help=text)

    add = parser.add_argument_group("Kafka").add_argument
    add("--kafka-config", metavar="FILE", help="a file of client properties, such as credentials")
    add(
        "--log-append-time",
        action="store_true",
        help="with a remote runner: the input topic has message.timestamp.type=LogAppendTime",
    )
    add(
        "--expansion-service",
        metavar="HOST:PORT",
        help="with a remote runner: Beam's Java expansion service (default: Beam starts one)",
    )

    add = parser.add_argument_group("fields", "Each is looked for under its own name.").add_argument
    for role in _ROLES:
        add(f"--{role.replace('_', '-')}-column", metavar="NAME")
    add_settings_flags(parser)
    parser.set_defaults(
        handler=logged(_stream), unknown_options=[], flags=list(parser._option_string_actions)
    )


def _stream(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    timing = Timing(args.max_delay, args.idle_timeout, args.first_seq)
    if settings.judge and not settings.judge_url:
        raise InputError("The judge has no server, and there is no default one. Give --judge-url.")
    if settings.judge_budget is not None and not settings.judge_cache:
        raise InputError(
            "A worker that restarts would spend the budget again. Give --judge-cache too, where "
            "the workers count it together."
        )
    import_without_torch(BEAM_INFERENCE)
    from ...beam_pipeline.stream import StreamOptions, stream
    from ...beam_pipeline.topics import parse_topic, read_properties

    properties = read_properties(args.kafka_config) if args.kafka_config else {}
    dead_letters = args.dead_letters or args.output + _DEAD_LETTER_SUFFIX
    named = {role: name for role in _ROLES if (name := getattr(args, f"{role}_column"))}
    options = StreamOptions(
        input=parse_topic(args.input, properties, has_append_time=args.log_append_time),
        output=parse_topic(args.output, properties),
        dead_letters=parse_topic(dead_letters, properties),
        settings=settings,
        key_secret=args.judge_key_secret,
        cast=args.cast,
        columns=Columns(**{"speaker": None, **named}),
        timing=timing,
        state=args.state,
        expansion_service=args.expansion_service,
        submit_only=args.submit_only,
        beam_flags=args.unknown_options,
    )
    notify(stream(options, args.flags))
    return 0
