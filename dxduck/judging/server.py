"""The only code that reaches a network: chat requests to the one server that the user names."""

import json
import os
import re
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from dxduck.common.messages import DxduckError, quoted

if TYPE_CHECKING:
    import httpx2
    import openai

SETTINGS: dict[str, Any] = {"temperature": 0}
_OPENAI = "https://api.openai.com"
# The client adds others from the environment, such as an OpenAI organisation's id.
_SENT_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
}
_SHORTEST_SECRET = 4  # servers show a key's last four characters
_LONGEST_QUOTE = 300


class NoReplyError(Exception):
    """This request failed, and the next may not."""


class UnusableError(Exception):
    """Every request would fail."""


def checked_address(server: str) -> str:
    """The messages never repeat the address, which may hold a password."""
    try:
        parts = urlsplit(server.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or re.search(r"[\x00-\x20\x7f]", server.strip()):
        raise DxduckError("--server is no address. Write it like http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise DxduckError(
            "--server takes no user, password or query. Put the key in DXDUCK_API_KEY."
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def key_for(address: str) -> str:
    """OPENAI_API_KEY goes only to the server that it was set for."""
    key = os.environ.get("DXDUCK_API_KEY", "").strip()
    its_server = urlsplit(os.environ.get("OPENAI_BASE_URL") or _OPENAI)
    if not key and _origin(urlsplit(address)) == _origin(its_server):
        key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise DxduckError("The key holds a space or a character that no key has. Set it again.")
    return key


def _origin(parts: SplitResult) -> tuple[str, str]:
    return parts.scheme, parts.netloc.lower()


class Server:
    def __init__(self, address: str, model: str, timeout: float) -> None:
        try:
            import openai
        except ImportError:
            raise DxduckError(
                "--server needs the openai package. Run: pip install 'dxduck[judge]'"
            ) from None
        self.address, self.model, self.timeout = address, model, timeout
        self._key = key_for(address)
        self._settings = SETTINGS
        transport = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=False, event_hooks={"request": [self._set_headers]}
        )
        self._client = openai.OpenAI(
            base_url=address, api_key="unused", timeout=timeout, http_client=transport
        )

    def close(self) -> None:
        self._client.close()

    def reply(self, messages: list[dict[str, str]], retries: int) -> str:
        """The client retries a timeout, 429 and 5xx, and waits as long as Retry-After asks."""
        import openai

        settings = {"model": self.model, "messages": messages, **self._settings}
        client = self._client.with_options(max_retries=retries)
        try:
            body = client.post("/chat/completions", body=settings, cast_to=bytes)
        except openai.APITimeoutError:
            raise NoReplyError(f"no reply came in {self.timeout:g} s (--timeout)") from None
        except openai.APIConnectionError as error:
            cause = self.quote(str(error.__cause__ or error))
            if type(error.__cause__).__name__ == "ConnectError":
                raise UnusableError(
                    f"{self.address} cannot be reached: {cause}. Check --server, and that it runs."
                ) from None
            raise NoReplyError(f"the connection failed: {cause}") from None
        except openai.APIStatusError as error:
            is_refused = error.status_code == HTTPStatus.BAD_REQUEST
            if is_refused and "temperature" in settings and "temperature" in error.message:
                self._settings = {}  # some reasoning models take none
                return self.reply(messages, retries)
            raise self._failure(error) from None
        return self._content(body.decode(errors="replace"))

    def quote(self, text: str) -> str:
        """Show a server's words, less any that hold a part of the key."""
        size = min(_SHORTEST_SECRET, len(self._key))
        parts = {self._key[start : start + size] for start in range(len(self._key) - size + 1)}
        words = [
            "[key]" if self._key and any(part in word for part in parts) else word
            for word in text.split()[:_LONGEST_QUOTE]
        ]
        return repr(" ".join(words)[:_LONGEST_QUOTE])

    def _set_headers(self, request: "httpx2.Request") -> None:
        for name in request.headers.keys() - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _content(self, body: str) -> str:
        try:
            [choice, *_] = json.loads(body)["choices"]
            content = choice["message"].get("content") or ""
            if isinstance(content, list):  # in parts, of which some may be reasoning
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise NoReplyError(
                f"{self.address} sent no chat completion (check --server): {self.quote(body)}"
            ) from None
        if choice.get("finish_reason") == "length":
            raise NoReplyError("the reply was cut off at the server's limit on its length")
        return str(content)

    def _failure(self, error: "openai.APIStatusError") -> Exception:
        status = error.status_code
        text = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error)
        said = f"{self.address} answered {status}, {self.quote(text)}"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            cause = "It refuses the key" if self._key else "No key was sent"
            return UnusableError(f"{said}. {cause}: set this server's in DXDUCK_API_KEY.")
        if status < HTTPStatus.BAD_REQUEST:
            return UnusableError(
                f"{self.address} redirects ({status}), which is never followed. "
                "Give --server the final address."
            )
        if status == HTTPStatus.PAYMENT_REQUIRED or error.code == "insufficient_quota":
            return UnusableError(f"{said}. The account has no credit left.")
        is_no_model = status == HTTPStatus.BAD_REQUEST and re.search(
            r"(?i)(invalid|unknown|valid) model|model.{0,80}not (found|exist)", text
        )
        if is_no_model or status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return UnusableError(
                f"{said}. Check that it has the model {quoted(self.model)}, and the path in "
                "--server, which often ends in /v1."
            )
        return NoReplyError(said)
