"""A scripted judge of the keyed drama. Like a real one, it misses some errors and makes one."""

import json
import re

from pronoun_repair.engine.slots import find_slots
from pronoun_repair.evaluation.drama import PATH

from support import ROOT
from support.chat_server import text_of

FILES = [ROOT / "examples/subtitles" / f"drama.{language}.srt" for language in ("ja", "en")]
ROWS = [json.loads(line) for line in PATH.read_text("utf-8").splitlines()]
# By cue: whom the judge takes the wrong pronouns for, and how sure it is.
OPINIONS = {
    2: ("Genzo, her father", 0.97),
    8: ("Genzo; って reports his words", 0.96),
    10: ("Genzo; たがってる is said of others", 0.98),
    15: ("Fumie, who is at the bank", 0.55),
    22: ("Ms. Kurokawa", 0.93),
    25: ("Chinatsu, who is being asked", 0.95),
    44: ("Osamu, the apprentice", 0.9),
    69: ("Genzo", 0.94),
    89: ("the speaker brought them for the listener", 0.92),
    101: ("Chinatsu", 0.58),
    150: ("Ms. Kurokawa, the guest", 0.97),
}
MISTAKE, FLAGGED = 11, 84


def answer(body):
    changes, flags = [], []
    for number, marked in re.findall(r"(?m)^(\d+)\. .*\n> (.*)", text_of(body)):
        slots, text = re.findall(r"\{(\d+)\}", marked), re.sub(r"\{\d+\}", "", marked)
        row = next((row for row in ROWS if row["translation"] == text), {"seq": None})
        if row["seq"] in OPINIONS:
            who, confidence = OPINIONS[row["seq"]]
            wrong = {entry["start"]: entry["persons"][0] for entry in row["key"]}
            changes += [
                {"slot": n, "who": who, "person": wrong[slot.start], "confidence": confidence}
                for n, slot in zip(slots, find_slots(text), strict=True)
                if slot.start in wrong
            ]
        elif row["seq"] == MISTAKE:
            changes.append({"slot": slots[-1], "who": "Fumie", "person": "she", "confidence": 0.85})
        elif row["seq"] == FLAGGED:
            problem = "a statement has become a command"
            flags.append({"line": number, "problem": problem, "wording": row["reference"]})
    return {"changes": changes, "flags": flags}
