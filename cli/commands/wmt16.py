"""`pronoun-repair wmt16`: the cross-lingual pronoun prediction task."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.messages import counted
from ...wmt16.task import DIRECTIONS, TaskLine
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "wmt16",
        help="build, train, predict and score in the WMT16 pronoun task's format",
        description="Cross-lingual pronoun prediction, German-English both ways.",
    )
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)

    build = steps.add_parser("build", help="make a task file from parallel documents")
    build.add_argument(
        "corpora",
        nargs="+",
        metavar="CORPUS",
        help="Parquet files, folders or globs, with German in `source` and English in `reference`",
    )
    build.add_argument("--direction", required=True, choices=DIRECTIONS)
    build.add_argument("--output", required=True, type=Path, metavar="FILE")
    build.add_argument(
        "--align-with",
        nargs="+",
        default=[],
        metavar="CORPUS",
        help="more text for the word aligner to learn from, which stays out of the output",
    )
    build.set_defaults(handler=_build)

    train = steps.add_parser("train", help="train a pack on a task file")
    train.add_argument("file", type=Path, metavar="FILE")
    train.add_argument("--direction", required=True, choices=DIRECTIONS)
    train.add_argument("--output", required=True, type=Path, metavar="PACK")
    train.add_argument(
        "--dev",
        type=Path,
        metavar="FILE",
        help="the task file that chooses passes, L1 and L2 (default: a fifth of the training file)",
    )
    train.add_argument("--unweighted", action="store_true", help="count all examples the same")
    train.add_argument(
        "--baseline",
        action="store_true",
        help="no classifier: the 5-gram model fills the gaps, or --encoder if that is given",
    )
    train.add_argument(
        "--encoder",
        metavar="NAME_OR_DIR",
        help="add this model's masked-word head as a feature, such as FacebookAI/xlm-roberta-base",
    )
    train.add_argument(
        "--encoder-examples",
        type=int,
        default=20_000,
        metavar="N",
        help="the encoder reads at most N training placeholders (default: %(default)s)",
    )
    train.set_defaults(handler=_train)

    predict = steps.add_parser("predict", help="predict the class of each placeholder")
    predict.add_argument("file", type=Path, metavar="FILE")
    predict.add_argument("--model", required=True, type=Path, metavar="PACK")
    predict.add_argument("--output", required=True, type=Path, metavar="FILE")
    predict.set_defaults(handler=_predict)

    score = steps.add_parser("score", help="compare predictions with the gold classes")
    score.add_argument("gold", type=Path, metavar="GOLD")
    score.add_argument("predicted", type=Path, metavar="PREDICTED")
    score.add_argument("--json", action="store_true", help="print JSON instead of tables")
    score.set_defaults(handler=_score)


def _build(args: argparse.Namespace) -> int:
    from ...training.files import find_corpora
    from ...wmt16.task_file import write_task_file
    from ...wmt16.training.build import build_lines
    from ...wmt16.training.parallel import read_aligned

    files = find_corpora(args.corpora)
    own = {path.resolve() for path in files}
    more = [path for path in find_corpora(args.align_with) if path.resolve() not in own]
    _check_output(args.output, [*files, *more])
    corpora = read_aligned([*files, *more])[: len(files)]
    direction = DIRECTIONS[args.direction]
    lines = [
        # Two files may use the same ids for different documents.
        replace(line, doc_id=f"{number}/{line.doc_id}") if len(files) > 1 else line
        for number, aligned in enumerate(corpora, 1)
        for line in build_lines(aligned, direction)
    ]
    if not any(line.classes for line in lines):
        raise InputError(
            f"Found none of the subject pronouns {', '.join(direction.source_pronouns)}. Check "
            "that `source` is German and `reference` English, whatever the direction."
        )
    write_task_file(args.output, lines)
    _say_written(args.output, lines)
    return 0


def _train(args: argparse.Namespace) -> int:
    from ...wmt16.training.train import TaskOptions, train_task_pack

    for path in () if args.baseline else filter(None, (args.file, args.dev)):
        _note_missing_ids(path)
    options = TaskOptions(
        args.direction, not args.unweighted, args.baseline, args.encoder, args.encoder_examples
    )
    record = train_task_pack(args.file, args.dev, args.output, options).training
    print(f"Wrote {printable(str(args.output))}, from {record['placeholders']:,} placeholders.")
    if not args.baseline:
        print(
            f"Chose passes {record['passes']}, L1 {record['l1']:g} and L2 {record['l2']:g}: "
            f"macro recall {record['dev_macro_recall']:.2%} on the dev data."
        )
    return 0


def _predict(args: argparse.Namespace) -> int:
    from ...wmt16.predictor import Predictor, check_direction
    from ...wmt16.task_file import read_task_file, write_task_file

    _check_output(args.output, [args.file])
    lines = read_task_file(args.file, labels=False)
    predictor = Predictor(args.model)
    check_direction(lines, predictor.direction, args.file)
    _note_missing_ids(args.file)
    predicted = predictor.predict(lines)
    write_task_file(args.output, predicted)
    _say_written(args.output, predicted)
    return 0


def _score(args: argparse.Namespace) -> int:
    from ...wmt16.report import format_scores
    from ...wmt16.score import score_files

    scores = score_files(args.gold, args.predicted)
    text = json.dumps(asdict(scores), indent=2) if args.json else format_scores(scores)
    print("\n".join(map(printable, text.split("\n"))))
    return 0


def _check_output(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give --output a file name, such as test.data.")
    if output.resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{output} is one of the inputs. Give --output another name.")


def _note_missing_ids(path: Path) -> None:
    from ...wmt16.task_file import ids_path

    if path.is_file() and not ids_path(path).exists():
        note = f"There is no {ids_path(path)}, so {path} is read as one document."
        print(printable(note), file=sys.stderr)


def _say_written(path: Path, lines: Sequence[TaskLine]) -> None:
    counts = Counter(label for line in lines for label in line.classes)
    classes = ", ".join(f"{label} {count:,}" for label, count in counts.most_common())
    size = f"{counted(len(lines), 'line')}, {counted(counts.total(), 'placeholder')}"
    print(f"Wrote {printable(str(path))}: {size}" + (f" ({classes})." if classes else "."))
