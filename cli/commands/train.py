"""`pronoun-repair train`: build a pack or a language model."""

import argparse

from . import train_lm, train_pack


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser("train", help="build a model pack or a language model")
    kinds = parser.add_subparsers(title="what to build", metavar="WHAT", required=True)
    train_pack.add_parser(kinds)
    train_lm.add_parser(kinds)
