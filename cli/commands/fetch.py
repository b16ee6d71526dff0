"""`pronoun-repair fetch`: downloads the models ahead of time, so that a run needs no network."""

import argparse

from ...schemas.settings import Settings
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "fetch",
        help="download the models ahead of time",
        description="Download a pack's encoders and the spaCy model, unless they are here already, "
        "and print their folders. A repair then needs no network.",
    )
    add = parser.add_argument
    add(
        "--model",
        metavar="NAME_OR_DIR",
        default=Settings().model,
        help="a bundled pack's name, or a pack's folder (default: %(default)s)",
    )
    add("--spacy-model", metavar="NAME", help="another spaCy model than the usual one")
    add("--no-encoders", action="store_true", help="only the spaCy model: enough for a judge")
    parser.set_defaults(handler=_fetch)


def _fetch(args: argparse.Namespace) -> int:
    from ...engine.packs.encoders import ensure_encoder
    from ...engine.packs.pack import Pack
    from ...engine.packs.spacy_model import ensure_parser

    for encoder in () if args.no_encoders else Pack.open(Settings(model=args.model)).encoders:
        print(printable(f"encoder      {ensure_encoder(encoder)}"))
    print(printable(f"spaCy model  {ensure_parser(args.spacy_model)}"))
    return 0
