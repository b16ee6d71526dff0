"""The Flex Template's entry point. Dataflow gives it each parameter as --name=value."""

import argparse
import re
import shlex
import sys

from pronoun_repair.cli.main import main


def _renamed(argument: str) -> str:
    """A parameter's name has underscores, where the judge's flags have hyphens."""
    return re.sub(r"^--judge\w+", lambda name: name[0].replace("_", "-"), argument)


def run_arguments(argv: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--input", required=True)
    parser.add_argument("--gpu")
    parser.add_argument("--options", type=shlex.split, default=[])
    args, rest = parser.parse_known_args(argv)
    # The console sends a field that was left blank, too.
    rest = [_renamed(argument) for argument in rest if not re.fullmatch(r"--\w+=", argument)]
    if args.gpu:
        # The image's CUDA needs a newer driver than the default one.
        accelerator = f"type:{args.gpu};count:1;install-nvidia-driver:latest"
        rest.append(f"--dataflow_service_options=worker_accelerator={accelerator}")
    return ["run", args.input, *args.options, "--sdk_location=container", *rest]


if __name__ == "__main__":
    sys.exit(main(run_arguments(sys.argv[1:])))
