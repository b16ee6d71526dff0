"""The profile of Japanese. Its pronouns are in ja.toml, which a new pack copies."""

import re
from pathlib import Path

from .profile import Language, read_pronouns

_LETTER = "[ぁ-ヿ一-鿿ｦ-ﾟ]"
_KANJI = "一-鿿々〆ヶ"
_LATIN = "A-Za-zＡ-Ｚａ-ｚ"

_CONTINUES = re.compile(r"[➡→⇒―—]+$", re.M)
# Where a row breaks elsewhere, the break stands for punctuation.
_NO_PAUSE = re.compile(
    r"(?<=[、。！？はがをにでとのもへ])\s*\n\s*|(?<=[^\x00-\x7f]) {2}| {2}(?=[ぁ-ゖ])"
)
_NO_COMMA = re.compile(rf"(?<=[ぁ-ゖ年月日]) (?={_LETTER}|\d)")
_NO_STOP = re.compile(rf"(?<={_LETTER})$")
# A row of kana may spell the last four as they sound.
_RESPELLED = re.compile(rf"[\W{_KANJI}{_LATIN}\dはへをー]")
_ROMAJI = re.compile(
    r"(?:(?:[kgsztdnhfbpmrwjy]|[kgnhbpmr]y|sh|ch|ts)?[aiueoāīūēōâîûêô]|n|m(?=[bpm])|t(?=ch)"
    r"|([kstp])(?=\1)|[\W\d])++",
    re.I,
)
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ"))}


def _as_prose(text: str) -> str:
    """Subtitles have spaces where the text that the models know has commas and stops."""
    text = " ".join(_NO_PAUSE.sub("", _CONTINUES.sub("", text)).split())
    return _NO_STOP.sub("。", _NO_COMMA.sub("、", text))


def _pronounces(row: str, text: str) -> bool:
    """A row of romaji, or one without kanji that has all the text's kana in their order."""
    if not re.search(_LETTER, row):
        return bool(_ROMAJI.fullmatch(row))
    spelled = iter(row.translate(_TO_HIRAGANA))
    kana = _RESPELLED.sub("", text).translate(_TO_HIRAGANA)
    return not re.search(f"[{_KANJI}]", row) and all(char in spelled for char in kana)


JAPANESE = Language(
    code="ja",
    name="Japanese",
    tags=("ja", "jp", "jpn", "japanese"),
    letter=_LETTER,
    pronouns=read_pronouns(Path(__file__).with_name("ja.toml")),
    sound=(
        r".{0,8}(?:[たタ溜]め?息|[笑泣鳴]き?い?声|[のるくむす足物]音|悲鳴|拍手|[せ咳]き?払い)"
        r"|[苦爆]?笑い?|泣"
    ),
    not_a_name=r"(?:音|音楽|息|[きいび歓]声|ベル|チャイム|ノック|BGM)$",
    heading="^(?:注|注意|出典|写真)$",
    goes_on="[はがをにのとで][、，]",
    voice_suffix=r"の(?:心の)?声$",
    reading=rf"(?<=[{_KANJI}{_LATIN}\d])[(（《][ぁ-ヿ 　]+[)）》]|｜(?=[^｜《]{{1,12}}《)",
    # Katakana after kanji is a gloss here, and so is the reading of an article's headword.
    prose_reading=(
        rf"(?:(?<=[{_KANJI}])[(（《][ぁ-ゖー]+|(?<=[{_LATIN}])[(（《][ぁ-ヿ]+)[)）》]"
        "(?!とは|は[、，])"
    ),
    reading_style="rub[iy]$|furigana|ルビ",
    as_prose=_as_prose,
    pronounces=_pronounces,
    question=r"(?:(?:です|ます|でしょう|ません|した|の|ん)か|かい|だい)(?:\s|。|$)",
    file_tag="jap|日本語|日[文语語]",
    episode="[話回]",
    season=r"第?[\d一二三四五六七八九十]+期|シーズン ?\d+",
    honorific="さん|くん|君|ちゃん|さま|様|氏|先生|先輩|殿",
    # Dates and readings in brackets come between a name and its particle.
    subject_marker=r"(\([^()]*\))?、?[はがも]",
    one_word="[一-鿿々]{2}|[ァ-ヺー]{2}",
    topic="(?:[一-鿿々ァ-ヺー]|さん|くん|ちゃん)は",
    other_people="彼|たち|達",
)
