"""A question for a chat model with its answer's JSON schema, and the reading of the reply."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ....schemas.digests import digest
from ....schemas.settings import Settings
from ....schemas.usage import Usage

A = TypeVar("A", bound=BaseModel)

# A reasoning model's thoughts, where the server leaves them in. The opening tag may be missing.
_THOUGHTS = re.compile(r"\A.*(?:</think(?:ing)?>|\[/THINK\])", re.DOTALL)
# For estimates: a typical answer to a passage, without reasoning.
_ANSWER_TOKENS = 150


class BadAnswer(Exception):
    """The model refused, was cut off, or wrote something else than was asked. Says which."""


@dataclass(frozen=True)
class Request(Generic[A]):
    """`body` is that of POST /chat/completions. `check` raises BadAnswer if an answer is unfit."""

    body: dict[str, Any]
    answer_type: type[A]
    check: Callable[[A], None]
    # Tells a user which text this is about.
    about: str

    @cached_property
    def key(self) -> str:
        return digest(self.body)

    @property
    def estimate(self) -> Usage:
        """By a rule of thumb: a token is four ASCII characters, or one of any other."""
        text = "".join(message["content"] for message in self.body["messages"])
        plain = len(text.encode("ascii", "ignore"))
        return Usage(1, plain // 4 + len(text) - plain, _ANSWER_TOKENS)

    def parse(self, text: str | bytes) -> A:
        try:
            answer = self.answer_type.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the text"
            raise BadAnswer(f"the answer is not valid ({place}: {first['msg']})") from None
        self.check(answer)
        return answer

    def read(self, completion: Any) -> A:
        """The answer in a server's reply, which is any JSON value. Raises BadAnswer."""
        try:
            choice = completion["choices"][0]
            ending, message = choice.get("finish_reason"), choice["message"]
            content, refusal = message.get("content"), message.get("refusal")
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (KeyError, IndexError, TypeError, AttributeError):
            reply = json.dumps(completion, ensure_ascii=False)[:200]
            raise BadAnswer(f"the reply is not a chat completion ({reply})") from None
        if refusal or ending == "content_filter":
            raise BadAnswer(f"the model refused ({str(refusal or ending)[:200]})")
        if ending == "length":
            raise BadAnswer("the answer was cut off at the server's limit on tokens")
        text = _THOUGHTS.sub("", content) if isinstance(content, str) else ""
        if "{" not in text or "<think>" in text:
            raise BadAnswer(f"the answer holds no JSON ({text.strip()[:200]!r})")
        # Without a schema to hold them, models put a code fence or a sentence around it.
        return self.parse(text[text.index("{") : text.rfind("}") + 1].encode(errors="replace"))

    def usage(self, completion: Any) -> Usage:
        """What the reply says that it cost, or else the estimate."""
        try:
            given = completion["usage"]
            return Usage(1, int(given["prompt_tokens"]), int(given["completion_tokens"]))
        except (KeyError, TypeError, ValueError):
            return self.estimate


def make_request(
    settings: Settings,
    instructions: str,
    text: str,
    answer_type: type[A],
    check: Callable[[A], None],
    about: str,
) -> Request[A]:
    """`instructions` must describe the answer too, since not every server shows a model the schema.

    No temperature or token limit is sent, since OpenAI's reasoning models refuse them.
    """
    body = {
        "model": settings.judge,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": text.encode(errors="replace").decode()},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": _schema(answer_type)},
        },
        **(settings.judge_options or {}),
    }
    body = {name: value for name, value in body.items() if value is not None}
    return Request(body, answer_type, check, about)


@cache
def _schema(answer_type: type[BaseModel]) -> dict[str, Any]:
    """Only what all servers take: types and enums, with every field required and no references.

    It also keeps a release of pydantic from changing the requests, and so their keys.
    """
    schema = answer_type.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return plain(schema["$defs"][node["$ref"].rpartition("/")[2]])
        kept = {name: node[name] for name in ("type", "enum") if name in node}
        if "items" in node:
            kept["items"] = plain(node["items"])
        if fields := node.get("properties"):
            kept["properties"] = {name: plain(field) for name, field in fields.items()}
            kept |= {"required": list(fields), "additionalProperties": False}
        return kept

    return plain(schema)
