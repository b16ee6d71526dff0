"""The profile of Korean."""

from .profile import Language

KOREAN = Language(
    code="ko",
    name="Korean",
    tags=("ko", "kor", "korean"),
    letter="[가-힣]",
    sound=r".{0,8}(?:웃음|한숨|박수|비명|기침|소리|음악)",
    not_a_name=r"(?:소리|음악|효과음)$",
    voice_suffix=r"의?목소리$",
    episode="[화회]",
    honorific=" ?(?:씨|님|선생님|선배)",
)
