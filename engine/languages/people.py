"""How each source language speaks of people: what casts and the editor's own rules look for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...schemas.persons import Person

_NEVER = "(?!)"


@dataclass(frozen=True, kw_only=True)
class PeopleWords:
    """Every string is a regular expression."""

    # The word for "oneself" and "one's own".
    oneself: str = _NEVER
    # A link between clauses that keeps their subject, and anything that may bring in a new one.
    same_subject: str = _NEVER
    new_subject: str = _NEVER
    # What follows a name that is the topic, and so the subject of the main clause.
    topic_marker: str = _NEVER
    # A sign that a subject does something with others, and one that a relative is meant.
    together: str = _NEVER
    relative: str = _NEVER

    # For drafting a cast: a label for a speaker who has no name, and the signs of a gender.
    role: str = _NEVER
    # Titles after a name that state a gender, that suggest it, and that faintly do.
    titles: Mapping[Person, str] = field(default_factory=dict)
    likely_titles: Mapping[Person, str] = field(default_factory=dict)
    faint_titles: Mapping[Person, str] = field(default_factory=dict)
    # What follows a name where a pronoun takes it up again. The pronoun is the group.
    resumptions: Mapping[Person, str] = field(default_factory=dict)
    # Words before a name that state a gender, as "my sister" does.
    descriptions: Mapping[Person, str] = field(default_factory=dict)
    # Ways of speaking that nearly always show the speaker's gender, and those that often do.
    speech: Mapping[Person, str] = field(default_factory=dict)
    likely_speech: Mapping[Person, str] = field(default_factory=dict)


JAPANESE_PEOPLE = PeopleWords(
    oneself="自分|自ら|自身|自己",
    same_subject="[いきぎしちびみりえけげせべめれてで][、， ]|ながら|[っしい]て(?![いるた])|そこで",
    new_subject=(
        "(?<![にでとへら])[はがも](?![うのっら])|けど|けれど|[たなだ]ら|のに|ので|[たるだい]から|[れえけせ]ば"
        "|と[、，言い思聞き伝話]|[ただるいん]って|らしい|そうだ|そうです|くれ|もら|あげ|[さらわか]れ|[さわらか]せ"
        "|好き|嫌い|欲し|ほし|心配|必要|彼|「|ところ|時|とき"
    ),
    topic_marker=r"(\([^()]*\))?、?は",
    together="一緒|[一-鿿ァ-ヺーん]と|[二2三3]人|ふたり|みんな|皆|全員|同士|互い|も",
    relative="父|母|夫|妻|主人|旦那|奥[さ様]|息子|娘|[兄弟姉妹]|おじ|おば|両親",
    role=(
        "(?:ナレーション|ナレーター|語り|アナウンス|一同|全員|[2-9二三]人|店員|店長|店主|客|先生|教師|生徒|学生"
        "|医[者師]|看護師|警[官察]|刑事|記者|司会|運転手|受付|社[長員]|部[長下]|課長|上司|同僚|兵士?|村人"
        "|通行人|[男女][性子]?|少[年女]|老[人婆]|子供|子ども|[祖叔伯]?[父母]親?|[兄弟姉妹夫妻娘]|息子|友[人達]"
        "|電話|テレビ|ラジオ|皆|みな|みんな|おじい?|おばあ?|奥|嬢|たく)(?:たち|達|ら)?[a-z0-9]?"
    ),
    titles={
        "he": "(?:お?兄|お?にい|おじい?|坊)(?:さん|ちゃん|様|貴)|[叔伯]父|王子",
        "she": "(?:お?姉|お?ねえ|おばあ?)(?:さん|ちゃん|様)|[叔伯]母|お?嬢|夫人|女史|姫|王女",
    },
    likely_titles={"he": "くん|君|クン"},
    faint_titles={"she": "ちゃん"},
    resumptions={
        "he": "(?:さん)?は[ぁ-ゖ一-鿿、]{0,20}[。、](彼)(?![女らの氏方岸にをと])",
        "she": "(?:さん)?は[ぁ-ゖ一-鿿、]{0,20}[。、](彼女)(?![らたのにをと])",
    },
    descriptions={
        "he": "(?:[兄弟父]|息子|夫|彼氏|長男|次男)の",
        "she": "(?:[姉妹母娘妻]|長女|次女)の",
    },
    speech={"he": "(?:俺|オレ)(?![一-鿿ァ-ー])", "she": "あたし|アタシ"},
    likely_speech={
        "he": "(?<![一-鿿])(?:僕|ぼく|ボク)(?![一-鿿ァ-ー])|だぜ",
        "she": "かしら|わよ|わね",
    },
)

CHINESE_PEOPLE = PeopleWords(
    oneself="自己",
    relative="[爸妈媽哥姐弟妹]|老[公婆]|[儿兒]子|女[儿兒]",
    role="(?:旁白|众人|眾人|店员|店員|顾客|顧客|老师|老師|医生|醫生|警察|司机|记者|[男女][人孩生]?|[爸妈媽]{1,2})[a-z0-9]?",
    titles={
        "he": "先生|大?哥|叔叔?|爷爷|爺爺|少爷|少爺|公子",
        "she": "小姐|女士|太太|夫人|大?姐|阿姨|奶奶|姑娘",
    },
    descriptions={
        "he": "哥哥|弟弟|儿子|兒子|丈夫|男朋友",
        "she": "姐姐|妹妹|女儿|女兒|妻子|女朋友",
    },
    resumptions={
        "he": "[^他她,。?!]{1,12}[,。](他)(?![们們人])",
        "she": "[^他她,。?!]{1,12}[,。](她)(?![们們])",
    },
)

KOREAN_PEOPLE = PeopleWords(
    oneself="자기|자신",
    relative="아버[지님]|어머[니님]|아빠|엄마|남편|아내|부인|아들|딸|동생",
    role="(?:내레이션|해설|일동|모두|점원|손님|선생님?|의사|간호사|경찰|기사|기자|남자|여자|엄마|아빠)[a-z0-9]?",
    titles={
        "he": "이?(?:오빠|형(?!사)|아저씨|삼촌|할아버지|도련님)",
        "she": "이?(?:언니|누나|아줌마|아주머니|이모|할머니|아가씨|여사)",
    },
    descriptions={"he": "남동생|아들|남편|남자친구", "she": "여동생|딸|아내|여자친구"},
)

PEOPLE_WORDS = {"ja": JAPANESE_PEOPLE, "zh": CHINESE_PEOPLE, "ko": KOREAN_PEOPLE}


def in_any_people_words(pattern: str) -> str:
    """A regular expression that matches what the field named `pattern` does in any language."""
    return "(?:" + "|".join(getattr(words, pattern) for words in PEOPLE_WORDS.values()) + ")"
