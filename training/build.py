"""Builds a pack: trains its classifiers, fits its decision model and writes its manifest."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..engine.judges.cascade.cascade import Cascade
from ..engine.judges.classifiers.linear import WEIGHTS as LINEAR
from ..engine.judges.classifiers.linear import LinearClassifier
from ..engine.judges.classifiers.masked_word import (
    CHANNEL_STATS,
    SECOND_CHANGES,
    SECOND_CHANNEL_STATS,
)
from ..engine.languages import LANGUAGES, language_of
from ..engine.languages.profile import read_pronouns
from ..engine.packs.encoders import ensure_encoder
from ..engine.packs.pack import Pack, file_digest
from ..schemas.errors import InputError
from ..schemas.files import atomic_file
from ..schemas.pack import (
    MANIFEST,
    PACK_FORMAT,
    Encoder,
    Gate,
    LanguageModel,
    Manifest,
    SecondOpinion,
    SourcePronouns,
    TrainingData,
)
from .base import open_base
from .cascade import Calibration
from .corpus import Document, read_documents
from .dev_set import dev_cases, hold_out
from .linear import train_linear
from .options import Options
from .runs import is_run, read_run

# The earlier and later lines that the second encoder reads: as pretrained, and fine-tuned.
_SECOND_CONTEXT, _FINE_TUNED_CONTEXT = (2, 2), (6, 2)
_LANGUAGE_SAMPLE = 500
_FREE = """max_minutes min_confidence speech_caution gate_threshold second_encoder second_threshold
    second_corpus lm lm_threshold licence data_licences""".split()


def build_pack(
    files: Sequence[Path], dev_files: Sequence[Path], output: Path, work: Path, options: Options
) -> Manifest:
    """`output` appears whole or not at all. `work` keeps what a second try can reuse."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} is not empty. Give --output a new folder, or delete this one.")
    if options.lm and not options.lm.is_file():
        raise InputError(f"The language model {options.lm} is not a file. Check the path.")
    base = open_base(options.base) if options.base else None
    pronouns = source_pronouns(options)
    corpora, dev, second = ([*map(_read, p)] for p in (files, dev_files, options.second_corpus))
    given = dict(
        zip([*files, *options.second_corpus, *dev_files], corpora + second + dev, strict=True)
    )
    data = [
        TrainingData(
            file=path.name,
            licence=options.data_licences.get(path.name, "unstated"),
            lines=sum(len(d.translations or d.references) for d in documents),
            use="calibration" if path in dev_files else "training",
        )
        for path, documents in given.items()
    ]
    if base:
        data = [*base.manifest.data, *data]
        _check_language(given, base)
    if not dev and options.classifier != "sentence":
        corpora, dev = map(list, zip(*(hold_out(c, options.seed) for c in corpora), strict=True))
        if not any(dev):
            raise InputError(
                "The corpus is one document, so none can be held out for calibration. "
                "Give it a doc_id column, or give --dev."
            )
    try:
        work.mkdir(parents=True, exist_ok=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".pack-") as scratch:
            folder = Path(scratch) / "pack"
            folder.mkdir()
            run = work / _key(
                _trained_by(options),
                pronouns.model_dump_json(),
                not dev_files,
                [*map(file_digest, [*files, *(base.folders if base else ())])],
            )
            run.mkdir(exist_ok=True)
            _second_weights(second, options, base, run, folder)
            untrained = _untrained(options, data, folder)
            manifest = _train(corpora, dev, untrained, options, base, run, folder)
            (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
            for weights in folder.glob("*.safetensors"):  # Written for their owner's eyes only.
                shutil.copymode(folder / MANIFEST, weights)
            folder.replace(output)
    except OSError as error:
        raise InputError(
            f"Training can't write its files ({error}). Make room, or choose another --output or "
            "--work-dir, and run the same command again."
        ) from error
    return manifest


def _read(path: Path) -> list[Document]:
    return read_run(path) if is_run(path) else read_documents(path)


def _check_language(corpora: Mapping[Path, Sequence[Document]], base: Pack) -> None:
    for path, documents in corpora.items():
        lines = (line for d in documents for line in d.translations or d.references)
        found = language_of(line.source for line in islice(lines, _LANGUAGE_SAMPLE))
        if found and found.code != base.manifest.source_language:
            raise InputError(
                f"The source of {path} is {found.name}, which the pack {base.settings.model} does "
                f"not read. Give --base none --source-language {found.code}."
            )


def _second_weights(
    corpora: Sequence[Sequence[Document]],
    options: Options,
    base: Pack | None,
    run: Path,
    folder: Path,
) -> None:
    """Copies those of a base with the same second encoder, and fine-tunes on any `corpora`."""
    if not options.second_encoder:
        return
    if base and base.second_encoder == options.second_encoder:
        for name in (SECOND_CHANGES, SECOND_CHANNEL_STATS):
            if (base.weights / name).exists():
                shutil.copyfile(base.weights / name, folder / name)
    if corpora:
        from .fine_tuning import fine_tune

        encoder = ensure_encoder(options.second_encoder)
        key = _key(encoder.resolve(), *map(file_digest, options.second_corpus))
        pronouns, checkpoint = source_pronouns(options), run / f"second-{key}.pt"
        fine_tune(corpora, pronouns, encoder, options, checkpoint, folder / SECOND_CHANGES)
        (folder / SECOND_CHANNEL_STATS).unlink(missing_ok=True)


def _untrained(options: Options, data: Sequence[TrainingData], folder: Path) -> Manifest:
    """All but the decision weights."""
    gate = second = None
    if options.classifier == "masked-word" and options.gate_threshold:
        gate = Gate(threshold=options.gate_threshold, decision={})
    if options.second_encoder:
        fine_tuned = (folder / SECOND_CHANGES).exists()
        left, right = _FINE_TUNED_CONTEXT if fine_tuned else _SECOND_CONTEXT
        second = SecondOpinion(
            encoder=pinned(options.second_encoder, ensure_encoder(options.second_encoder)),
            fine_tuned=fine_tuned,
            left_context=left,
            right_context=right,
            threshold=options.second_threshold,
            decision={},
        )
    return Manifest(
        format=PACK_FORMAT,
        classifier=options.classifier,
        source_language=options.source_language,
        encoder=options.encoder and pinned(options.encoder, ensure_encoder(options.encoder)),
        left_context=options.left_context,
        right_context=options.right_context,
        min_confidence=options.min_confidence,
        decision=None if options.classifier == "sentence" else {},
        speech_caution=options.speech_caution,
        gate=gate,
        second_opinion=second,
        lm=_language_model(options, folder),
        source_pronouns=source_pronouns(options),
        licence=options.licence,
        data=tuple(data),
    )


def _train(
    corpora: Sequence[Sequence[Document]],
    dev: Sequence[Sequence[Document]],
    manifest: Manifest,
    options: Options,
    base: Pack | None,
    run: Path,
    folder: Path,
) -> Manifest:
    """Writes the weight files into `folder`, and completes the manifest."""
    record = {k: v for k, v in _trained_by(options).items() if isinstance(v, int | float)}
    checkpoint, pronouns = run / "checkpoint.pt", manifest.source_pronouns
    encoder = options.encoder and ensure_encoder(options.encoder)
    if options.classifier == "sentence" and encoder:
        from ..engine.judges.classifiers.sentence import CLASSES
        from .sentence import train_sentence

        documents = [document for corpus in corpora for document in corpus]
        record["examples_seen"] = train_sentence(documents, encoder, options, checkpoint, folder)
        return manifest.model_copy(update={"classes": CLASSES, "training": record})

    weights = base and base.weights
    # States in 8-bit arithmetic depend on the channel statistics, which a base brings along.
    stats = [file_digest(weights / CHANNEL_STATS)] if weights and encoder else []

    def cache(encoder: Path, *changes: str) -> Path:
        return run.parent / f"states-{_key(encoder.resolve(), options.device, *stats, *changes)}"

    context = options.left_context, options.right_context
    cases = [case for _, case in dev_cases([d for file in dev for d in file], context, pronouns)]
    if not cases:
        raise InputError("No line is left to calibrate on. Give more text, or give --dev.")
    if not (run / LINEAR).exists():
        train_linear(corpora, pronouns, options, folder, weights)
        with atomic_file(run / LINEAR) as file:
            file.write((folder / LINEAR).read_bytes())
    shutil.copyfile(run / LINEAR, folder / LINEAR)
    linear = LinearClassifier(folder, options.source_language)
    judge = Cascade(manifest, linear, linear)
    if encoder:
        from .masked_word import MaskedWordTrainer
        from .second import second_classifier

        trainer = MaskedWordTrainer(corpora, pronouns, encoder, cache(encoder), options, weights)
        record["examples_seen"] = trainer.train(checkpoint, folder)
        judge = replace(judge, classifier=trainer.classifier)
        if options.second_encoder:
            large = ensure_encoder(options.second_encoder)
            states = cache(large, *map(file_digest, folder.glob(SECOND_CHANGES)))
            judge = replace(
                judge, second=second_classifier(corpora, large, states, options, folder)
            )
    calibration = Calibration(judge, cases, base and base.manifest)
    record["calibration_slots"] = calibration.slots
    return calibration.fit().model_copy(update={"training": record})


def source_pronouns(options: Options) -> SourcePronouns:
    if options.source_pronouns:
        return read_pronouns(options.source_pronouns)
    if options.base:
        return open_base(options.base).manifest.source_pronouns
    language = LANGUAGES.get(options.source_language)
    return language.pronouns if language else SourcePronouns()


def _trained_by(options: Options) -> dict[str, Any]:
    """The options that a checkpoint depends on."""
    return {name: value for name, value in asdict(options).items() if name not in _FREE}


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def pinned(encoder: Encoder, folder: Path) -> Encoder:
    """Weights fit one revision of their encoder. Hugging Face's cache names the folder after it."""
    if Path(encoder.name).is_dir():
        return Encoder(name=str(folder.resolve()))
    return Encoder(name=encoder.name, revision=folder.name)


def _language_model(options: Options, folder: Path) -> LanguageModel:
    plain = options.classifier == "sentence"
    if options.lm:
        name, pack = "english" + "".join(options.lm.suffixes[-2:]), None
        shutil.copyfile(options.lm, folder / name)
    else:
        name, pack = "laplace.arpa.gz" if plain else "kneser-ney.arpa.gz", "default"
    return LanguageModel(file=name, pack=pack, threshold=options.lm_threshold, neutral=not plain)
