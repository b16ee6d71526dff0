"""Trains a task pack: the language model, and the linear model unless it is a baseline."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from ...engine.judges.classifiers.linear import WEIGHTS
from ...engine.packs.encoders import ensure_encoder
from ...schemas.errors import InputError
from ...schemas.pack import MANIFEST, Encoder, TrainingData
from ...training.build import pinned
from ..cases import Case, find_cases
from ..gap_lm import GapLm
from ..manifest import TaskManifest
from ..predictor import check_direction
from ..task import DIRECTIONS, NONE, Direction, DirectionName, TaskLine
from ..task_file import read_task_file
from .examples import Example, encoder_sample, examples_of
from .search import Model, fit, search
from .splits import gap_folds
from .target_lm import build_target_lm, choose_fillers, held_out_scores

LM = "target.arpa"
_DEV_FOLDS = 5
_FEWEST_LINES = 10

Encode = Callable[[Sequence[Case]], np.ndarray]


@dataclass(frozen=True)
class TaskOptions:
    direction: DirectionName
    weighted: bool = True
    baseline: bool = False
    encoder: str | None = None
    encoder_examples: int = 20_000

    def __post_init__(self) -> None:
        if self.encoder_examples < 1:
            raise InputError(f"--encoder-examples is {self.encoder_examples}. Give 1 or more.")


def train_task_pack(
    path: Path, dev_path: Path | None, output: Path, options: TaskOptions
) -> TaskManifest:
    """`output` appears whole or not at all."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} is not empty. Give --output a new folder, or delete this one.")
    direction = DIRECTIONS[options.direction]
    lines = _read_labelled(path, direction)
    dev = _read_labelled(dev_path, direction) if dev_path else []
    data = [TrainingData(file=path.name, licence="unstated", lines=len(lines), use="training")]
    if dev_path:
        tuning = {"file": dev_path.name, "lines": len(dev), "use": "calibration"}
        data.append(data[0].model_copy(update=tuning))
    folds = gap_folds(lines, _DEV_FOLDS)
    if not options.baseline and (len(lines) < _FEWEST_LINES or len(set(folds)) < 2):
        raise InputError(f"{path} has too few placeholders to learn from. Give a longer file.")
    fillers = choose_fillers(lines, direction)
    encoder = Encoder(name=options.encoder) if options.encoder else None
    encoder_folder = encoder and ensure_encoder(encoder)
    lm = None if options.baseline and encoder else LM
    record: dict[str, int | float] = {"placeholders": len(folds)}
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".pack-") as scratch:
            folder = Path(scratch) / "pack"
            folder.mkdir()
            if lm:
                build_target_lm(lines, folder / lm)
            encode = encoder_folder and open_encoder(
                encoder_folder, lines, options, fillers, folder
            )
            if not options.baseline:
                model, recall = _train_linear(lines, dev, folds, fillers, encode, options, folder)
                save_linear(model, folder)
                record |= vars(model.settings) | {"dev_macro_recall": recall}
            manifest = TaskManifest(
                task="wmt16",
                classifier="baseline" if options.baseline else "linear",
                direction=options.direction,
                fillers=fillers,
                lm=lm,
                encoder=encoder and encoder_folder and pinned(encoder, encoder_folder),
                data=tuple(data),
                training=record,
            )
            (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
            folder.replace(output)
    except OSError as error:
        raise InputError(
            f"Training can't write its files ({error}). Make room, or choose another --output."
        ) from error
    return manifest


def open_encoder(
    encoder: Path,
    lines: Sequence[TaskLine],
    options: TaskOptions,
    fillers: Sequence[str],
    pack: Path,
) -> Encode:
    """Measures the encoder on a few of the lines, and keeps that in the pack."""
    from safetensors.torch import save_file

    from ...engine.judges.classifiers.masked_word import CHANNEL_STATS
    from ..gap_encoder import GapEncoder, measure_channels

    gapped = [line for line in lines if line.classes]
    sample = [gapped[n] for n in encoder_sample(len(gapped), 24)]
    channel_stats = measure_channels(encoder, find_cases(sample, DIRECTIONS[options.direction]))
    save_file(channel_stats, pack / CHANNEL_STATS)
    return GapEncoder(encoder, fillers, channel_stats).scores


def save_linear(model: Model, pack: Path) -> None:
    save_file({"weights": model.weights, "bias": model.bias}, pack / WEIGHTS)


def _train_linear(
    lines: Sequence[TaskLine],
    dev: Sequence[TaskLine],
    folds: np.ndarray,
    fillers: Sequence[str],
    encode: Encode | None,
    options: TaskOptions,
    pack: Path,
) -> tuple[Model, float]:
    """Without `dev`, a fold of `lines` chooses the settings and is then trained on as well."""
    direction = DIRECTIONS[options.direction]

    def examples(lines: Sequence[TaskLine], lm_scores: np.ndarray, most: int) -> list[Example]:
        cases = find_cases(lines, direction)
        read = encoder_sample(len(cases), most)
        encoded = dict(zip(read, encode([cases[n] for n in read]), strict=True)) if encode else {}
        return examples_of(lines, cases, direction, fillers, lm_scores, encoded)

    training = examples(lines, held_out_scores(lines, fillers), options.encoder_examples)
    if dev:
        scores = GapLm(pack / LM, fillers).scores(dev)
        return search(training, examples(dev, scores, len(scores)), direction, options.weighted)
    held_out = folds == folds.max()
    rest, tuning = (list(compress(training, part)) for part in (~held_out, held_out))
    best, recall = search(rest, tuning, direction, options.weighted)
    return fit(training, direction, best.settings), recall


def _read_labelled(path: Path, direction: Direction) -> list[TaskLine]:
    lines = read_task_file(path)
    for number, line in enumerate(lines, 1):
        if unknown := [label for label in line.classes if label not in direction.classes]:
            raise InputError(
                f"{path}, line {number}: {unknown[0]!r} is none of the classes "
                f"{', '.join(direction.classes)}. Correct it, or check --direction."
            )
        if len(line.removed) != len(line.classes):
            raise InputError(
                f"{path}, line {number}: the number of removed words ({len(line.removed)}) is not "
                f"that of placeholders ({len(line.classes)}). Give one for each, or {NONE}."
            )
    if not any(line.classes for line in lines):
        raise InputError(f"{path} has no placeholders. Give a file that `wmt16 build` made.")
    check_direction(lines, direction, path)
    return lines
