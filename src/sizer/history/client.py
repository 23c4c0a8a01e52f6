"""The Prometheus server. It is named by the caller or the environment, and no credential is ever shown or saved."""

import json
import os
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, ValidationError

from sizer import limits
from sizer.errors import BadValue, InputError, bad_input
from sizer.reading import files

_PREFIX = "SIZER_PROMETHEUS_"
_PATH = "/api/v1/query_range"
_CONNECT_SECONDS = 10
_PAUSES = (0.5, 1, 2)  # seconds before each further try
_LONGEST_PAUSE = 60
_TOO_MUCH = re.compile(
    r"too many samples|exceed|cannot select more than|too (large|long)|[0-9]+ ?d(ays)?\b", re.IGNORECASE
)
_MOST_SHOWN = 300  # characters of a server's own words
_ADVICE = {
    401: f"set {_PREFIX}TOKEN, or put user:password@ in the URL; Mimir may need {_PREFIX}TENANT",
    403: f"check the credentials and {_PREFIX}TENANT",
    404: "check the URL, with any prefix such as /prometheus",
}


class Failed(BadValue):
    """A query got no usable answer. The message is safe to show."""


class Refused(Failed):
    """The server won't run this query, though it may run others."""


class TooMuch(Refused):
    """A query was refused as too large. The server may answer it for a shorter time."""


class TooSlow(TooMuch):
    """The server, or sizer, gave up waiting."""


class _Dropped(Failed):
    """The connection broke part of the way."""


class Answer(NamedTuple):
    """Each series' labels with its times and values, as the server wrote them, and its warnings."""

    series: list[tuple[dict[str, str], list[Any]]]
    warnings: list[str]


class _Series(BaseModel):
    metric: dict[str, Any] | None = None
    values: list[Any]


class _Data(BaseModel):
    result: list[_Series]


class _Matrix(BaseModel):
    """The body of a good reply."""

    data: _Data
    warnings: list[Any] | None = None
    isPartial: Any = None


class _Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str

    @property
    def timed_out(self) -> bool:
        return self.status == httpx.codes.SERVICE_UNAVAILABLE and b"timed out" in self.body


class Server:
    def __init__(self, client: httpx.Client, url: httpx.URL, secrets: list[str]) -> None:
        self._client = client
        self._url = url.copy_with(path=re.sub(r"(/api/v1(/query(_range)?)?)?/*$", "", url.path) + _PATH)
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        self._method = "POST"
        self.name = f"{url.scheme}://{url.netloc.decode()}"

    def query_range(self, query: str, *, start: int, end: int, step: int) -> Answer:
        form = {"query": query, "start": str(start), "end": str(end), "step": str(step)}
        for pause in _PAUSES:
            asked: float = 0
            with suppress(_Dropped):
                reply = self._send(form)
                may_pass = reply.status == httpx.codes.TOO_MANY_REQUESTS or httpx.codes.is_server_error(reply.status)
                if reply.timed_out or not may_pass:
                    return self._answer(reply)
                if (asked := _seconds_asked(reply.retry_after)) > _LONGEST_PAUSE:
                    raise Failed(f"{self.name} answered {reply.status}, and asks for a wait of {asked:,.0f} s")
            time.sleep(max(pause, asked))
        return self._answer(self._send(form))

    def _send(self, form: dict[str, str]) -> _Reply:
        """Some proxies let only GET through."""
        reply = self._request(form)
        if reply.status == httpx.codes.METHOD_NOT_ALLOWED and self._method == "POST":
            self._method = "GET"
            return self._request(form)
        return reply

    def _request(self, form: dict[str, str]) -> _Reply:
        deadline, body = time.monotonic() + limits.REPLY_SECONDS, bytearray()
        url, data = (self._url, form) if self._method == "POST" else (self._url.copy_merge_params(form), None)
        try:
            with self._client.stream(self._method, url, data=data) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > limits.REPLY_BYTES:
                        limit = f"the limit of {limits.REPLY_BYTES / limits.MIB:g} MiB"
                        raise TooMuch(f"the reply is over {limit}", "wrap the query in sum()")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException as error:
            kind = TooSlow if isinstance(error, httpx.ReadTimeout) else Failed
            raise kind(f"{self.name} timed out", "try again, or with a shorter --window") from None
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            raise _Dropped(f"can't reach {self.name}: it keeps dropping the connection") from None
        except httpx.HTTPError as error:
            advice = f"for a private CA, set {_PREFIX}CA" if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
            raise Failed(f"can't reach {self.name}: {self._safe(error)}", advice) from None
        return _Reply(response.status_code, bytes(body), response.headers.get("Retry-After", ""))

    def _answer(self, reply: _Reply) -> Answer:
        if 300 <= reply.status < 400:
            raise Failed(f"{self.name} redirects ({reply.status}), which sizer never follows", "give the final URL")
        try:
            document = json.loads(reply.body)
        except (ValueError, RecursionError):
            document = None
        document = document if isinstance(document, dict) else {}
        if reply.status != httpx.codes.OK or document.get("status") == "error":
            # An error may be plain text. A page of HTML says nothing worth showing.
            plain = "" if document or b"<" in reply.body else reply.body.decode(errors="replace")
            reply_text = str(document.get("error") or plain.strip() or httpx.codes.get_reason_phrase(reply.status))
            kind: type[Failed] = TooSlow if reply.timed_out else Failed
            if reply.status in (400, 413, 422):
                kind = TooMuch if _TOO_MUCH.search(reply_text) else Refused
            raise kind(f"{self.name} answered {reply.status}: {self._safe(reply_text)}", _ADVICE.get(reply.status, ""))
        try:
            matrix = _Matrix.model_validate(document)
        except ValidationError:
            raise Failed(
                f"the reply of {self.name} isn't a range of numbers from Prometheus", "check the URL"
            ) from None
        warnings = [*map(self._safe, matrix.warnings or []), *(["the answer is partial"] if matrix.isPartial else [])]
        return Answer([(series.metric or {}, series.values) for series in matrix.data.result], warnings)

    def _safe(self, reply_text: object) -> str:
        """Return a server's words without any secret, since it may quote the request back."""
        text = str(reply_text).encode(errors="replace").decode()
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text.split())[:_MOST_SHOWN]


def _seconds_asked(retry_after: str) -> float:
    """Return the wait that `Retry-After` asks for. The header has seconds, or a date."""
    if re.fullmatch("[0-9]{1,9}", retry_after):
        return int(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return 0


@contextmanager
def connected(given_url: str | None) -> Iterator[Server]:
    url, token, headers = _url(given_url), _token(), {}
    if token and url.userinfo:
        raise bad_input(f"{_PREFIX}TOKEN", "the URL has a user and a password too", "give one or the other")
    basic = b64encode(f"{url.username}:{url.password}".encode()).decode() if url.userinfo else ""
    if token or basic:
        headers["Authorization"] = f"Bearer {token}" if token else f"Basic {basic}"
    if tenant := _setting("TENANT"):
        headers["X-Scope-OrgID"] = _header_value(tenant, "TENANT")
    timeout = httpx.Timeout(limits.REPLY_SECONDS, connect=_CONNECT_SECONDS)
    secrets = [token, basic, url.password or url.username, url.query.decode()]
    with httpx.Client(headers=headers, timeout=timeout, verify=_trust(url), follow_redirects=False) as client:
        yield Server(client, url.copy_with(userinfo=b""), secrets)


def _setting(name: str) -> str:
    return os.environ.get(_PREFIX + name, "").strip()


def _url(given: str | None) -> httpx.URL:
    """Parse a URL. A faulty one is never quoted, since nobody knows which part of it is the password."""
    where = "--prometheus" if given else f"{_PREFIX}URL"
    if not (text := (given or _setting("URL")).strip()):
        raise bad_input("sizer", "no server is named", f"pass --prometheus URL, or set {_PREFIX}URL")
    advice = "write it as https://HOST:PORT, with any @ / ? or # in a password percent-encoded"
    fault = bad_input(where, "this is no URL of a server", advice)
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError):
        raise fault from None
    has_port = url.port is None or 0 < url.port < 2**16
    if url.scheme not in ("http", "https") or not url.host or not has_port or "@" in f"{url.raw_path!r}{url.fragment}":
        raise fault
    return url


def _token() -> str:
    token, path = _setting("TOKEN"), _setting("TOKEN_FILE")
    if token and path:
        raise bad_input(f"{_PREFIX}TOKEN", f"{_PREFIX}TOKEN_FILE is set too", "set one or the other")
    if path:
        try:
            token = files.read_text(path, limits.PROFILE_BYTES).strip()
        except InputError:  # its message has the path, which may be the token itself
            raise bad_input(f"{_PREFIX}TOKEN_FILE", "it names no text file that can be read") from None
        return _header_value(token, "TOKEN_FILE")
    return token and _header_value(token, "TOKEN")


def _header_value(text: str, setting: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise bad_input(_PREFIX + setting, "it must give one word of printable ASCII, with no `Bearer` before it")
    return text


def _trust(url: httpx.URL) -> ssl.SSLContext:
    """The system's authorities, or the private one. Plain HTTP needs none, and loading them takes a while."""
    if url.scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=_setting("CA") or None)
    except OSError:
        raise bad_input(f"{_PREFIX}CA", "it names no file of PEM certificates that can be read") from None
