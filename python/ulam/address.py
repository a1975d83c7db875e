"""Where the coordinator is, and how to reach it safely."""
import ipaddress
import os
import ssl
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

# The feed is never quiet for this long.
TIMEOUT_SECONDS = 120

FileName = str | os.PathLike[str]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)
    certificate: FileName | None

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
            raise ValueError(f"the coordinator's URL must be https://, unless it is on loopback: {self.url}")
        if not self.token:
            raise ValueError("a URL needs a token: pass `token`, or set ULAM_TOKEN")

    def connect(self) -> HTTPConnection:
        parts = urlsplit(self.url)
        if parts.scheme == "http":
            return HTTPConnection(parts.netloc, timeout=TIMEOUT_SECONDS)
        context = ssl.create_default_context(cafile=self.certificate)
        return HTTPSConnection(parts.netloc, timeout=TIMEOUT_SECONDS, context=context)

    def path(self, route: str) -> str:
        return urlsplit(self.url).path.rstrip("/") + route


def address_in(state: FileName | None) -> Address:
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    directory = Path(state or os.environ.get("ULAM_STATE") or home / "ulam").expanduser()
    try:
        url, token = ((directory / name).read_text().strip() for name in ("url", "token"))
    except FileNotFoundError:
        raise ConnectionError(f"no coordinator is running in {directory}; start one with `ulam serve`, or "
                              "name another with ULAM_STATE or ULAM_URL") from None
    return Address(url, token, directory / "certificate.pem")


def locate(url: str | None, token: str | None, certificate: FileName | None,
           state: FileName | None) -> Address:
    if not url and not state:
        url = os.environ.get("ULAM_URL")
    if not url:
        return address_in(state)
    return Address(url, (token or os.environ.get("ULAM_TOKEN") or "").strip(),
                   certificate or os.environ.get("ULAM_CERT") or None)
