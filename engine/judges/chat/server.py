"""Sends requests to an OpenAI-compatible server."""

import os
import re
from typing import Any

import openai

from ....schemas.errors import JudgeError
from ....schemas.messages import counted
from ....schemas.settings import Settings
from .request import BadAnswer

KEY_VARIABLE = "OPENAI_API_KEY"
_CURES = {
    401: f"Put the right key in {KEY_VARIABLE}",
    403: f"Check that the key in {KEY_VARIABLE} may use this model",
    404: "Check the model's name, and the URL, which mostly ends in /v1",
    429: "Check your quota, or lower --judge-concurrency",
}
# What a request's `response_format` becomes for a server that refuses a schema, in turn.
_PLAINER_FORMATS = ({"type": "json_object"}, None)


class Server:
    """Threads may share one. The client repeats a failed request, with growing pauses."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._settings = url, settings
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=url,
            # The client insists on a key, which a local server ignores.
            api_key=self._key or "none",
            timeout=openai.Timeout(settings.judge_timeout, connect=min(settings.judge_timeout, 10)),
            max_retries=settings.judge_retries,
            # A redirect would send the text to a host that the user has not named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._formats_refused = 0

    def complete(self, body: dict[str, Any]) -> Any:
        """The reply, as JSON. Raises BadAnswer if it refuses this text, and else JudgeError."""
        formats = [body.get("response_format"), *_PLAINER_FORMATS][self._formats_refused :]
        refusals: list[openai.APIStatusError] = []
        for response_format in formats if "response_format" in body else [None]:
            try:
                reply = self._post({**body, "response_format": response_format})
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                refusals.append(error)
            except openai.APIError as error:
                raise JudgeError(self._explained(error)) from None
            else:
                if refusals:
                    self._formats_refused = len(_PLAINER_FORMATS) + 1 - len(formats) + len(refusals)
                return reply
        if "content_" in str(refusals[0].code):
            raise BadAnswer(f"the server refused the text ({self._said(refusals[0])})")
        raise JudgeError(self._explained(refusals[0]))

    def redacted(self, text: str) -> str:
        """A server may quote the key back. A short dummy key may also be part of any word."""
        key = re.escape(self._key)
        pattern = key if len(self._key) >= 8 else rf"(?<!\w){key}(?!\w)"
        return re.sub(pattern, "[key]", text) if key else text

    def _post(self, body: dict[str, Any]) -> Any:
        sent = {name: value for name, value in body.items() if value is not None}
        reply = self._client.chat.completions.with_raw_response.create(
            model=sent.pop("model"), messages=sent.pop("messages"), extra_body=sent
        ).http_response
        try:
            return reply.json()
        except ValueError:
            return reply.text

    def _explained(self, error: openai.APIError) -> str:
        tries = counted(self._settings.judge_retries + 1, "time")
        if isinstance(error, openai.APITimeoutError):
            problem = f"did not answer in time, {tries}"
            cure = "Check that it runs, raise --judge-timeout, or lower --judge-concurrency"
        elif isinstance(error, openai.APIStatusError):
            status = error.status_code
            problem = f"answered {status} ({self._said(error)})"
            cure = _CURES.get(status, "Check the server, the URL and any --judge-option")
        else:
            problem = f"can't be reached ({self.redacted(str(error.__cause__ or error))})"
            cure = "Check that it runs, and --judge-url"
        return f"The judge at {self._url} {problem}. {cure}."

    def _said(self, error: openai.APIStatusError) -> str:
        body = error.body
        text = body.get("message", body) if isinstance(body, dict) else body or error.message
        return " ".join(self.redacted(str(text)).split())[:300].rstrip(".")
