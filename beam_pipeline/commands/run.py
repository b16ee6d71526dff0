"""`pronoun-repair run`: Parquet files in, repaired shards and statistics out."""

import argparse


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    subparsers.add_parser("run", help="repair Parquet files")
