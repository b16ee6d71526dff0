"""Writes cues, each (start, end, text) in seconds, as subtitle files."""

from pathlib import Path

ASS_HEAD = """[Script Info]
; He made this file, and I checked it.
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname
Style: Default,Arial

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:09.00,Default,,0,0,0,,He is a comment
"""


def stamp(seconds):
    minutes, rest = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def srt(cues):
    return "\n".join(
        f"{number * 2}\n" + f"{stamp(start)} --> {stamp(end)}".replace(".", ",") + f"\n{text}\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def vtt(cues):
    return "WEBVTT He\n" + "".join(
        f"\nNOTE He is\na note\n\nHe\n{stamp(start)} --> {stamp(end)} line:0\n{text}\n"
        for start, end, text in cues
    )


def event(start, end, text, style="Default", name=""):
    text = text.replace("\n", "\\N")
    return f"Dialogue: 0,{stamp(start)[1:-1]},{stamp(end)[1:-1]},{style},{name},0,0,0,,{text}\n"


def ass(cues):
    return ASS_HEAD + "".join(event(*cue) for cue in cues)


def timed(texts, offset=0):
    return [(offset + 1 + 4 * n, offset + 4 + 4 * n, text) for n, text in enumerate(texts)]


def save(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))


def saved(name="out.srt", encoding="utf-8"):
    return Path(name).read_bytes().decode(encoding)
