"""A network camera's address, which is never shown whole: cameras take passwords in the path and the query too."""

from __future__ import annotations

import os
import re
import socket
from urllib.parse import quote

from face_memory.errors import Code, FaceMemoryError

PASSWORD_VARIABLE = "FACE_MEMORY_CAMERA_PASSWORD"
_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
_PARTS = re.compile(
    r"(?:(?P<login>[^/?#]*)@)?(?P<host>[\w.-]+|\[[\w:.%]+\])(?::(?P<port>[0-9]{1,5}))?(?P<rest>[/?#].*)?"
)
_ESCAPES = "in a password, write / as %2F, ? as %3F, # as %23 and @ as %40"


def is_address(spec: str) -> bool:
    """Whether it was meant as one, even with a slash or the scheme missing. Such text must not be repeated."""
    meant = re.match(r"\s*[a-z][a-z0-9+]+:/|[^/@]*:.*@", spec, re.IGNORECASE)
    return meant is not None and not os.path.exists(os.path.expanduser(spec))


class Address:
    """`str` gives the scheme, host and port. `secret` is all of it, for FFmpeg alone."""

    def __init__(self, spec: str) -> None:
        scheme, _, tail = spec.strip().partition("://")
        self.scheme = scheme.lower()
        if self.scheme not in _PORTS:
            schemes = ", ".join(f"{each}://" for each in _PORTS)
            raise FaceMemoryError(Code.INVALID, f"the source is no file, and a camera's address starts with {schemes}")
        parts = _PARTS.fullmatch(tail)
        if not parts or not tail.isprintable() or int(parts["port"] or 0) > 65535:
            form = f"{self.scheme}://USER:PASSWORD@HOST:PORT/PATH"
            raise FaceMemoryError(Code.INVALID, f"the camera's address is not of the form {form}; {_ESCAPES}")
        self._host, self._port = parts["host"], int(parts["port"] or _PORTS[self.scheme])
        self._doubtful = "@" in (parts["rest"] or "")  # what seems to be the host may be a part of the password
        login, password = parts["login"], os.environ.get(PASSWORD_VARIABLE)
        if login and ":" not in login and password:
            tail = f"{login}:{quote(os.fsencode(password), safe='')}{tail[len(login) :]}"
        self.secret = f"{self.scheme}://{tail}"

    def __str__(self) -> str:
        return f"{self.scheme}://" + ("..." if self._doubtful else f"{self._host}:{self._port}")

    def why_closed(self, timeout: float) -> str:
        """OpenCV does not say why it failed. Whether anything listens there tells the two main causes apart."""
        if self._doubtful:
            return f"it gave no video; {_ESCAPES}"
        try:
            socket.create_connection((self._host.strip("[]"), self._port), timeout).close()
        except (OSError, UnicodeError) as error:
            return f"it cannot be reached ({getattr(error, 'strerror', None) or error})"
        return "it answers, but gives no video; check the user, the password and the path"
