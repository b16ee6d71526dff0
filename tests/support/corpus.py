"""A small invented corpus: enough to train real, tiny packs in seconds."""

import random

import pyarrow as pa
import pyarrow.parquet as pq

# Source, what a translator made of it, and the right English.
BIOGRAPHY = [
    ("森田春子は日本の女性画家である。", *["Haruko Morita is a Japanese woman painter."] * 2),
    ("京都で生まれた。", "He was born in Kyoto.", "She was born in Kyoto."),
    ("絵は高く評価された。", *["The paintings were highly praised."] * 2),
    ("大阪に住んでいる。", "He lives in Osaka.", "She lives in Osaka."),
    ("母に絵を習った。", *["She learned painting from her mother."] * 2),
]
SOURCES, TRANSLATIONS, REFERENCES = (list(column) for column in zip(*BIOGRAPHY, strict=True))

PLACES = [("京都", "Kyoto"), ("大阪", "Osaka"), ("奈良", "Nara"), ("神戸", "Kobe")]
NAMES = [("森田", "Morita"), ("小川", "Ogawa"), ("西村", "Nishimura"), ("原", "Hara")]
LIFE = [
    ("{0}で生まれた。", "{He} was born in {1}."),
    ("{0}に住んでいる。", "{He} lives in {1}."),
    ("{0}で絵を学んだ。", "{He} studied painting in {1}."),
    ("母に絵を習った。", "{He} learned painting from {his} mother."),
    ("絵は高く評価された。", "The paintings were highly praised."),
]
TALK = [
    ("{0}に行きたいです。", "I want to go to {1}."),
    ("私は{0}が好きです。", "I like {1}."),
    ("{0}に行きましたか？", "Did you go to {1}?"),
    ("一緒に{0}へ行きましょう。", "We should go to {1} together."),
    ("それは{0}にあります。", "It is in {1}."),
    ("彼らは{0}から来ました。", "They came from {1}."),
]


def documents(count, seed=0):
    """Rows of biographies and dialogues. The translations call women "he" half of the time."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        woman = number % 3 == 0
        forms = {"He": "She", "his": "her"} if woman else {"He": "He", "his": "his"}
        name, lines = rng.choice(NAMES), []
        if number % 3 < 2:
            ja, en = ("女性", "woman") if woman else ("男性", "male")
            lines = [
                (f"{name[0]}は日本の{ja}画家である。", f"{name[1]} is a Japanese {en} painter.")
            ]
        for source, english in rng.sample(LIFE if lines else TALK, 5):
            place = rng.choice(PLACES)
            lines.append((source.format(*place), english.format(*place, **forms)))
        for seq, (source, reference) in enumerate(lines):
            wrong = reference.replace("She", "He").replace(" her ", " his ")
            rows.append(
                {
                    "doc_id": f"{seed}-{number}",
                    "seq": seq,
                    "source": source,
                    "translation": wrong if rng.random() < 0.5 else reference,
                    "reference": reference,
                }
            )
    return rows


def write_documents(path, count, seed=0):
    pq.write_table(pa.Table.from_pylist(documents(count, seed)), path)
    return path
