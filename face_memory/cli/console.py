"""`console`: serves the operator's page."""

from __future__ import annotations

import argparse
import ipaddress
import logging
import secrets
import signal
import socket
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any

from face_memory.cli.common import add_command, open_memory, say, warn
from face_memory.errors import Code, FaceMemoryError

if TYPE_CHECKING:
    from face_memory.ros.console_link import Link


def add_commands(subparsers: Any) -> None:
    parser = add_command(subparsers, "console", console, "serve a web page for seeing and correcting the memory")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, default=8377, help="default: %(default)s; 0 takes any free one")
    parser.add_argument("--namespace", metavar="NS", default="face_memory", help="the nodes' (default: %(default)s)")
    parser.add_argument("--read-only", action="store_true", help="show the memory, and refuse every change")


def console(args: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            import waitress

            from face_memory.console.app import MAX_UPLOAD_BYTES, create_app
        except ImportError as error:
            raise FaceMemoryError(Code.INVALID, f"{error}; the console needs `pip install flask waitress`") from None
        listener = stack.enter_context(_listen(args.host, args.port))
        memory = stack.enter_context(open_memory(args, read_only=args.read_only))
        token = secrets.token_urlsafe(18)
        app = create_app(memory, token, _link(args, stack))
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of thumbnails always queues
        server = waitress.create_server(app, sockets=[listener], threads=8, max_request_body_size=MAX_UPLOAD_BYTES)
        host, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(host)
        if not address.is_loopback:
            warn("the page is plain HTTP: others on this network can read its traffic, and so its token")
        shown = socket.gethostname() if address.is_unspecified else f"[{host}]" if ":" in host else host
        say(f"The console is at http://{shown}:{port}/{token}/")
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise FaceMemoryError(Code.INVALID, f"cannot listen there: {error}; choose another --port or --host") from None


def _link(args: argparse.Namespace, stack: ExitStack) -> Link | None:
    try:
        from face_memory.ros.console_link import Link
    except ImportError:
        return None
    return stack.enter_context(closing(Link(args.namespace, args.read_only)))
