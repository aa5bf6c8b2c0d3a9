"""Calls to the service, each within a deadline, and retried without doing anything twice."""

import http.client
import json
import math
import re
import socket
import threading
import time
from contextlib import closing, suppress
from email.message import Message
from typing import Any, Protocol
from urllib.parse import urlsplit

from askwhen.core.errors import AskwhenError, InputError
from askwhen.core.ids import new_id

_SCHEMES: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}
_BAD_INPUT = (413, 422)
_TOO_LATE = (409, 410)
_WORTH_RETRYING = (429, 502, 503, 504)
_NEEDS_TOKEN = {
    "robot": " Set ASKWHEN_ROBOT_TOKEN to a robot's token, or give Client(token=...).",
    "operator": " Give an operator's token as Client(operator_token=...).",
}
_VISIBLE = re.compile(r"[!-~]*")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class ServiceError(AskwhenError):
    """No usable reply came in time, so the robot must not act."""


class Away(ServiceError):
    """The service could not be reached, and may yet come back."""


class TooLate(ServiceError):
    """The question, the step or the episode is over already."""


class NotFound(ServiceError):
    """The service knows no such decision or episode."""


class Caller(Protocol):
    """What reaches the service's routes: a `Connection`, or a stand-in for it in the process."""

    def call(
        self, method: str, path: str, body: Any = None, wait: float = 0, key: str | None = None
    ) -> dict[str, Any]: ...


class Connection:
    """Follows no redirect and uses no proxy, so the token goes to `url` alone."""

    def __init__(self, url: str, token: str, timeout: float, role: str = "robot") -> None:
        try:
            parts = urlsplit(url)
            self._open = _SCHEMES[parts.scheme]
            self._host, self._port = parts.hostname or "", parts.port or self._open.default_port
            if not self._host or parts.username or not _VISIBLE.fullmatch(url):
                raise ValueError
        except (KeyError, ValueError):
            raise InputError("Give the service's address, as in http://127.0.0.1:8750.") from None
        if not _VISIBLE.fullmatch(token):
            raise InputError("The token holds a space or a character outside ASCII. Retype it.")
        if not 0 < timeout < math.inf:
            raise InputError(f"The timeout is {timeout}. Give a positive number of seconds.")
        self._url, self._root, self._timeout = url, f"{parts.path.rstrip('/')}/v1", timeout
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._role = role

    def call(
        self, method: str, path: str, body: Any = None, wait: float = 0, key: str | None = None
    ) -> dict[str, Any]:
        """The reply's JSON object. With `wait`, added to the path's query, it is a long poll."""
        deadline = time.monotonic() + self._timeout + wait
        headers = self._headers | {"Content-Type": "application/json"}
        headers["Idempotency-Key"] = key or new_id()
        data = None if body is None else json.dumps(body, default=lambda v: v.tolist()).encode()
        pause, cause = _FIRST_PAUSE, "timed out"
        while (left := deadline - time.monotonic()) > 0:
            # A poll that is sent again waits only for what is left of its time.
            route = f"{path}&wait={max(left - self._timeout, 0):.3f}" if wait else path
            try:
                status, head, reply = self._exchange(method, route, data, headers, left)
            except (OSError, http.client.HTTPException) as error:
                cause = str(error) if time.monotonic() < deadline else "timed out"
            else:
                if time.monotonic() > deadline:
                    break
                # The service's own 502 says that the model failed, and a proxy's that it is away.
                if status not in _WORTH_RETRYING or (status == 502 and "Askwhen-Error" in head):
                    return _expiry(head) | self._understood(status, reply)
                cause = _detail(status, reply)
            time.sleep(max(min(pause, deadline - time.monotonic()), 0))
            pause = min(2 * pause, _LONGEST_PAUSE)
        raise Away(
            f"No usable reply came from {self._url} in {self._timeout + wait:g} s ({cause}). "
            "Check the service and the network."
        )

    def _exchange(
        self, method: str, path: str, data: bytes | None, headers: dict[str, str], seconds: float
    ) -> tuple[int, Message, bytes]:
        deadline = time.monotonic() + seconds
        with closing(self._open(self._host, self._port, timeout=seconds)) as connection:
            connection.connect()
            # A socket's timeout is for each read, so a reply that trickles in would outlast it.
            cutter = threading.Timer(deadline - time.monotonic(), _cut, [connection.sock])
            cutter.daemon = True
            cutter.start()
            try:
                # A service that refuses a body may hang up before it is sent, and still say why.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, self._root + path, data, headers)
                with connection.getresponse() as response:
                    return response.status, response.headers, response.read()
            finally:
                cutter.cancel()

    def _understood(self, status: int, reply: bytes) -> dict[str, Any]:
        if status in _BAD_INPUT:
            raise InputError(_detail(status, reply))
        if status != 200:
            hint = _NEEDS_TOKEN[self._role] if status in (401, 403) else ""
            error = TooLate if status in _TOO_LATE else NotFound if status == 404 else ServiceError
            raise error(f"{self._url}: {_detail(status, reply)}{hint}")
        if (fields := _json_object(reply)) is None:
            raise malformed("it is no JSON object")
        return fields


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _expiry(head: Message) -> dict[str, Any]:
    """A first ask has in a header what later turns have in their body."""
    with suppress(ValueError):
        return {"expires_in": float(head.get("Askwhen-Expires-In", ""))}
    return {}


def _detail(status: int, reply: bytes) -> str:
    detail = (_json_object(reply) or {}).get("detail", "Check that the address is askwhen's.")
    return f"The service replied {status}. {detail}"


def _json_object(reply: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(reply), dict):
            return fields
    return None


def malformed(cause: str) -> ServiceError:
    return ServiceError(f"The reply is malformed: {cause}. Check that the address is askwhen's.")
