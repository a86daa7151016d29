"""Decides from its headers whether a request may come in."""

import hmac
import re
from collections.abc import Mapping

from ..problems import ForbiddenHostError, UnauthorizedError
from ..settings import Settings

_HEALTH = ("/healthz", "/readyz")
# Health, and pages that hold no data: the viewer has to load before it can ask for the key.
_OPEN_PATHS = (*_HEALTH, "/", "/docs", "/openapi.json")
_OPEN_FOLDER = "/static/"
_AUTHORITY = re.compile(r"(?:https?://)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::\d*)?/?")


def _host_name(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority.strip().lower())
    return found[1] if found else None


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else None
        names = settings.allowed_hosts.split(",")
        if settings.on_loopback:
            names.append(settings.host)
        self._hosts = {_host_name(name) for name in names} - {None}

    def check(self, path: str, headers: Mapping[bytes, bytes]) -> None:
        if self._key is None:
            # A container's own health check must pass, whatever the list has been changed to.
            self._check_hosts(headers, self._hosts | {"127.0.0.1"} if path in _HEALTH else self._hosts)
        elif path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDER):
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(key.strip(), self._key):
                raise UnauthorizedError("the key is missing or wrong; send `Authorization: Bearer <key>`")

    def _check_hosts(self, headers: Mapping[bytes, bytes], allowed: set[str | None]) -> None:
        """Without this, any web page could reach the service through its visitor's browser."""
        for header in ("Host", "Origin"):
            value = headers.get(header.lower().encode())
            if value is not None and _host_name(text := value.decode("latin-1")) not in allowed:
                raise ForbiddenHostError(
                    f"the {header} {text[:100]!r} is not allowed; "
                    "add its name to GRAPHWALKS_ALLOWED_HOSTS, or set GRAPHWALKS_API_KEY"
                )
