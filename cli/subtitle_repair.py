"""Carries out `pronoun-repair subtitles`."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..review import documents_page, reviewed_documents
from ..schemas.cast import read_cast
from ..schemas.errors import InputError
from ..schemas.messages import counted, listed
from ..schemas.records import RepairedLine
from ..schemas.review import ReviewLine
from ..subtitles.cues import SUFFIXES, clock
from ..subtitles.episode import Episode, Options, read_episode
from ..subtitles.files import check_outputs, read, write
from ..subtitles.season import match_files
from ..subtitles.splicing import Splicer
from .subtitle_engine import repair_episodes, source_language
from .subtitle_summary import summary
from .terminal import printable

# The flags that applying decisions must repeat, to cut the same lines and flag the same edits.
_REPEATED = "offset encoding source_encoding translation_encoding max_line_length model".split()


class _Job(NamedTuple):
    source: Path
    translation: Path
    output: Path


def repair_subtitles(args: argparse.Namespace) -> int:
    is_season = args.translation.is_dir()
    jobs, inputs, warnings = _jobs(args)
    report = _report_path(args.report, args.output if is_season else jobs[0].output, is_season)
    check_outputs(
        [*(job.output for job in jobs), *filter(None, [report])],
        [*inputs, *filter(None, [args.cast, args.decisions])],
    )
    cast = args.cast and read_cast(args.cast)
    options = Options(
        args.offset,
        args.source_encoding or args.encoding,
        args.translation_encoding or args.encoding,
        source_language(args),
    )

    episodes: dict[_Job, Episode] = {}
    failures: list[str] = []
    for job in jobs:
        try:
            episodes[job] = episode = read_episode(job.source, job.translation, options)
        except InputError as error:
            if not is_season:
                raise
            failures.append(str(error))
        else:
            warnings += filter(None, [episode.warning, _misnamed(job, episode)])
    for kind, messages in ("warning", warnings), ("error", failures):
        for message in messages:
            print(f"{kind}: {printable(message)}", file=sys.stderr)

    root = args.translation if is_season else args.translation.parent
    names = {job: printable(job.translation.relative_to(root).as_posix()) for job in episodes}
    if args.decisions and episodes:
        documents = {names[job]: episode.lines for job, episode in episodes.items()}
        decided = reviewed_documents(read(args.decisions), str(args.decisions), documents)
        repairs = None if args.dry_run else (decided[names[job]] for job in episodes)
    else:
        texts = {job.translation: episode.lines for job, episode in episodes.items()}
        folder = args.output if is_season else jobs[0].output.parent
        repairs = repair_episodes(args, cast, texts, folder)
    if repairs is None:
        return 1 if failures else 0
    reviews: dict[str, list[ReviewLine]] = {}
    for job, episode in episodes.items():
        results = next(repairs)
        splicer = Splicer(episode.translation, episode.sentences, results)
        write(job.output, splicer.data())
        reviews[names[job]] = lines = _reviewable(episode, results, splicer, args.max_line_length)
        title = f"{job.output}, from {job.translation} and {job.source}"
        for row in summary(title, episode, results, lines, splicer.cues_changed, not is_season):
            print(printable(row), flush=True)

    if is_season:
        print(f"\nWrote {len(episodes)} of {counted(len(jobs), 'pair')} of files.")
    if report and episodes:
        title, notes = printable(str(args.translation)), [*map(printable, warnings + failures)]
        write(report, documents_page(reviews, title=title, command=_again(args), warnings=notes))
        print(printable(f"Review the edits in {report}"))
    return 1 if failures else 0


def _jobs(args: argparse.Namespace) -> tuple[list[_Job], list[Path], list[str]]:
    """The pairs, every file that must not be overwritten, and warnings."""
    source, translation, output = args.source, args.translation, args.output
    for path in source, translation:
        if not os.path.exists(path):
            raise InputError(f"{path} does not exist. Check the path.")
    if source.is_dir() != translation.is_dir():
        raise InputError(
            f"One of {source} and {translation} is a folder. Give two files, or two folders."
        )
    if not translation.is_dir():
        output = output / translation.name if os.path.isdir(output) else output
        return [_Job(source, translation, output)], [source, translation], []
    if os.path.isdir(output) and any(map(output.samefile, (source, translation))):
        raise InputError(f"The output {output} is a folder of inputs. Give a new folder.")
    matches, sources = match_files(source, translation, output)
    jobs = [
        _Job(theirs, ours, output / ours.relative_to(translation))
        for ours, theirs in matches.items()
        if theirs
    ]
    alone = [str(ours) for ours, theirs in matches.items() if not theirs]
    problem = "{} has no file that is clearly the source of {}"
    cure = "Give each pair the same name or episode number."
    if not jobs:
        raise InputError(f"{problem.format(source, listed(alone))}. {cure}")
    warnings = [f"{problem.format(source, name)}, which is left out. {cure}" for name in alone]
    return jobs, [*sources, *matches], warnings


def _report_path(given: str | None, output: Path, is_season: bool) -> Path | None:
    if given != "":
        return None if given is None else Path(given)
    return output / "_report.html" if is_season else output.with_suffix(".report.html")


def _misnamed(job: _Job, episode: Episode) -> str | None:
    actual = episode.translation.format
    suffix = job.output.suffix.lower()
    if suffix == job.translation.suffix.lower() or SUFFIXES.get(suffix, actual) == actual:
        return None
    return f"{job.output} will be {actual}, like the translation. Formats are not converted."


def _reviewable(
    episode: Episode, results: Sequence[RepairedLine], splicer: Splicer, limit: int
) -> list[ReviewLine]:
    lines = []
    for sentence, result in zip(episode.sentences, results, strict=True):
        notes = {
            edit.start: f"Makes a line {length} characters long, past the limit of {limit}"
            for edit in result.edits
            if (length := splicer.overflow(sentence, edit, limit))
        }
        line, place = sentence.line, clock(sentence.start)
        lines.append(
            ReviewLine(line.source, line.translation, line.speaker, result.edits, place, notes)
        )
    return lines


def _again(args: argparse.Namespace) -> list[str]:
    """The command that applies decisions, less the file that holds them."""
    command = ["pronoun-repair", "subtitles", args.source, args.translation]
    command += ["--output", args.output]
    for name in _REPEATED:
        if (value := getattr(args, name)) != args.default_of(name):
            command.append(f"--{name.replace('_', '-')}={value}")
    return [printable(str(word)) for word in command]
