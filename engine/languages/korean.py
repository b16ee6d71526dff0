"""The profile of Korean."""

import re

from ...schemas.pack import SourcePronouns
from .profile import Language

KOREAN = Language(
    code="ko",
    name="Korean",
    tags=("ko", "kor", "korean"),
    letter="[가-힣]",
    pronouns=SourcePronouns(
        pronouns={
            "I": re.compile(r"\b(?:[나저][는도를]|[내제]가|난)\b"),
            "we": re.compile(r"\b(?:우리|저희)[는가도를]\b"),
            "you": re.compile(r"\b(?:당신|너희|여러분)|\b(?:너[는도를]|네가|넌)\b"),
            "he": re.compile(r"\b그[는가를의]\b"),
            "she": re.compile(r"\b그녀(?!들)"),
            "they": re.compile(r"\b그녀?들"),
        }
    ),
    sound=r".{0,8}(?:웃음|한숨|박수|비명|기침|(?<!목)소리|음악)",
    # Also a caption that ends in a verb, as "the door opens" and "laughing" do.
    not_a_name=r"(?:소리|음악|효과음|\s.*[다게]|[는한인쉰]다|며)$",
    voice_suffix=r"의? ?목소리$",
    file_tag="kr|한국어|한글",
    episode="[화회]",
    season=r"시즌 ?\d+",
    honorific=" ?(?:씨|님|선생님|선배)",
)
