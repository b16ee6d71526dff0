"""The Japanese words and constructions that tell who is meant, in Sudachi's normalised forms."""

import re
from typing import NamedTuple

from ...schemas.persons import PERSONS, Person
from .grammar import Referent


def _each(**words: str) -> dict[str, Referent]:
    return {w: referent for referent, some in words.items() for w in some.split()}  # pyright: ignore[reportReturnType]


PRONOUNS = _each(
    I="私 わたし わたくし あたし 僕 俺 儂 わし 我 我が輩 拙者 小生 おいら 妾",
    you="貴方 あなた あんた 君 御前 お前 貴様 貴女 其方 そなた 御主 おぬし 汝 貴殿 てめえ 手前",
    he="彼",
    she="彼女",
    we="我々 弊社 当社 当店",
    someone="彼奴 此奴 其奴 あいつ こいつ そいつ",
)
PLURAL = frozenset("達 たち 等 ら 共 ども".split())

# Nouns for people. A compound counts by its last part.
PEOPLE = _each(
    he="""男 男性 男子 男児 少年 青年 父 父親 父上 親父 パパ 兄 兄貴 兄上 弟 息子 倅 夫 旦那
    亭主 彼氏 祖父 爺 叔父 伯父 小父 おじ 甥 婿 王 王子 国王 皇子 親王 長男 次男 二男 三男 四男
    五男 六男 七男 八男 嫡男 子息 義父 義兄 義弟 実父 実兄 実弟 養父 紳士 坊や 坊主
    おっさん 野郎""",
    she="""女 女性 女子 女児 少女 母 母親 母上 御袋 ママ 姉 姉貴 姉上 妹 娘 妻 嫁 奥様 奥方
    家内 女房 祖母 婆 叔母 伯母 小母 おば 姪 姫 姫君 王女 女王 王妃 妃 皇女 皇后 皇太后 中宮
    女御 女院 内親王 長女 次女 二女 三女 四女 五女 六女 息女 養女 義母 義姉 義妹 実母 実姉 実妹
    養母 生母 乳母 夫人 婦人 正室 側室 継室 正妻 後妻 愛妾 女優 女官 侍女 女将 女神 魔女 巫女
    尼 尼僧 芸妓 芸者 遊女 嬢 令嬢 主婦 花嫁 斎宮 斎王 斎院 典侍 更衣 采女 聖女 王后 女帝""",
    someone="""人 子 奴 者 方 子供 赤ちゃん 友達 友人 親友 知り合い 先生 先輩 後輩 上司 部下 同僚
    社長 部長 課長 店長 係長 隊長 会長 監督 選手 医者 医師 患者 客 犯人 被害者 容疑者 相手 本人 恋人
    孫 親 師匠 弟子 教授 博士 刑事 警部 殿 陛下 殿下 氏 大家 担任 生徒 知事 首相 大臣 市長
    僧 僧侶 武将 武士 大名 藩主 藩士 公卿""",
    they="両親 人々 連中 皆 家族 一同 住民 警察 政府 夫婦 兄弟 姉妹",
)
# Words that the analyser cuts into parts which mislead.
WHOLE_WORDS = _each(
    he="""父さん 兄さん 兄ちゃん 爺さん 爺ちゃん おじさん おっさん おじいさん おじいちゃん
    ご主人""",
    she="内親王 奥さん おばさん おばあさん おばあちゃん 女の子 女の人 女王",
) | _each(he="男の子 男の人")
TITLES = _each(someone="さん ちゃん 様 氏 殿", he="君 くん", she="嬢")
# Before a profession, these state a gender: 女流歌人, 男性画家.
GENDER_PREFIXES = _each(she="女流 女性", he="男性")

# Nouns that only carry a construction, and so belong to the predicate before them.
FORMAL_NOUNS = frozenset(
    "事 こと 筈 訳 積もり 方 物 所 為 気 予定 必要 御覧 頂戴 感じ 様子".split()
)
# Predicates whose が marks an object: 猫が好き.
OBJECT_TAKERS = frozenset(
    """好き 大好き 嫌い 大嫌い 欲しい 苦手 得意 上手 下手 分かる 出来る 要る 怖い 必要 有る
    無い""".split()
)


class Cue(NamedTuple):
    """A construction, and what it says of the subject in a statement and in a question.

    `pattern` is searched in the predicate's lemmas, each with a space after it. A lemma carries
    "!" in the imperative and "~" in the volitional or conjectural form.
    """

    pattern: re.Pattern[str]
    stated: frozenset[Person]
    asked: frozenset[Person]


def _cue(pattern: str, stated: str = "", asked: str | None = None) -> Cue:
    def allowed(names: str) -> frozenset[Person]:
        return frozenset(p for p in PERSONS if p in names.split() or not names)

    return Cue(re.compile(f"(?<![^ ])(?:{pattern})"), allowed(stated), allowed(asked or stated))


_OTHERS = "you he she it they"
FINAL = r"(?:(?:よ|ね|な|さ|わ|ぞ|ぜ|や) )*$"
# A bare て-form asks for something, as in 待って. After a state or an auxiliary it only trails off.
TE_REQUEST = re.compile(
    r"(?!有る |成る |居る |出来る |FEELS )"
    r"\S+ (?:て (?:見る|置く|来る|行く|上げる) )?て (?:[よね] )*"
)

CUES = {
    "wish": _cue(r"たい |欲しい ", "I we", "you"),
    "intent": _cue(r"積もり ", "I we", "you"),
    "thought": _cue(r"思う (?!てる|て 居る|れる)|気 が 為る |FEELS ", "I", "you"),
    "feeling": _cue(
        r"(?:嬉しい|悲しい|寂しい|羨ましい|悔しい|恥ずかしい|眠い|懐かしい) (?!APPEARANCE|がる)",
        "I we it",
        "you",
    ),
    "shown_feeling": _cue(r"たがる |がる ", _OTHERS),
    "hearsay": _cue(r"HEARSAY |らしい |と の (?:事|こと) ", _OTHERS),
    "appearance": _cue(r"APPEARANCE |みたい |よう (?:だ|です|ね) ", _OTHERS),
    "conjecture": _cue(r"(?:だ|です)~ |筈 |に 違い ", _OTHERS),
    "possibility": _cue(r"か も "),
    "wondering": _cue(r"か な |かしら |っけ "),
    "confirmation": _cue(r"(?:の (?:だ|です)|です|だ) (?:よ )?ね $|じゃん "),
    "request": _cue(
        rf"(?<!に )\S+! |て (?:御覧|頂戴) |ない で {FINAL}"
        r"|て (?:呉れる|下さる) (?:ます )?(?:ない|ず) か",
        "you",
    ),
    "advice": _cue(r"方 が 良い |(?:ば|たら|と) 良い (?:です )?よ ", "you we", "I we you"),
    "obligation": _cue(r"べし |なきゃ |ない (?:ば|て は|と) (?:成る|行く|行ける|駄目)"),
    "permission": _cue(r"て (?:も )?(?:良い|宜しい|構う) ", "you", "I we"),
    "volitional": _cue(r"(?!だ~|です~)\S+~ (?!と 為る)", "I we"),
    "gives": _cue(r"て (?:上げる|遣る|差し上げる) "),
    "gives_to_speaker": _cue(r"呉れる!? |下さる!? ", _OTHERS),
    "receives": _cue(r"貰う |頂く ", "I we you"),
    "honorific": _cue(
        r"(?:いらっしゃる|仰る|為さる|召し上がる|御覧|存知|御存じ|御出で)!? |HONORIFIC ",
        "you he she they",
    ),
    "humble": _cue(
        r"(?:致す|申す|申し上げる|伺う|参る|拝見|存ずる|承る|承知|畏まる) |HUMBLE ", "I we"
    ),
    "passive": _cue(r"れる |られる "),
    "past": _cue(r"た "),
    "polite": _cue(r"(?:です|ます)~? "),
}
