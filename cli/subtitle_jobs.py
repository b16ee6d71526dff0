"""Which files `pronoun-repair subtitles` pairs, and where each result goes."""

import os
from pathlib import Path
from typing import NamedTuple

from ..schemas.errors import InputError
from ..schemas.messages import listed
from ..subtitles.cues import SUFFIXES
from ..subtitles.season import match_files
from .terminal import printable


class Job(NamedTuple):
    """`name` is the translation's, within its season's folder."""

    source: Path
    translation: Path
    output: Path
    name: str


def find_jobs(
    source: Path, translation: Path, given: str
) -> tuple[list[Job], list[Path], list[str]]:
    """The pairs, every file that must not be overwritten, and warnings. `given` is `--output`."""
    output = Path(given)
    for path in source, translation:
        if not os.path.exists(path):
            raise InputError(f"{path} does not exist. Check the path.")
    if source.is_dir() != translation.is_dir():
        raise InputError(
            f"One of {source} and {translation} is a folder. Give two files, or two folders."
        )
    if not translation.is_dir():
        if os.path.isdir(output) or os.path.basename(given) in ("", "."):
            output /= translation.name
        job = Job(source, translation, output, printable(translation.name))
        return [job], [source, translation], []
    if os.path.isdir(output) and any(map(output.samefile, (source, translation))):
        raise InputError(f"The output {output} is a folder of inputs. Give a new folder.")
    matches, sources = match_files(source, translation, output)
    names = {ours: ours.relative_to(translation) for ours in matches}
    jobs = [
        Job(theirs, ours, output / names[ours], printable(names[ours].as_posix()))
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


def misnamed(job: Job, actual: str) -> str | None:
    suffix = job.output.suffix.lower()
    if suffix == job.translation.suffix.lower() or SUFFIXES.get(suffix, actual) == actual:
        return None
    return f"{job.output} will be {actual}, like the translation. Formats are not converted."
