"""A blocking client of the nodes, for programs that are not nodes themselves."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from posixpath import dirname, join
from typing import Any

import rclpy
from lifecycle_msgs.srv import GetState
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from face_memory.errors import Code, FaceMemoryError


class Client:
    """Has its own ROS context and thread. Any number of threads may call it."""

    def __init__(self, namespace: str = "face_memory", domain_id: int | None = None) -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain_id, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"client_{os.getpid()}",
            namespace="/" + namespace.strip("/"),
            context=self._context,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._clients: dict[str, Any] = {}
        self._probes: dict[str, Any] = {}  # by service, until its node is known to have discovered its client
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def call(self, kind: Any, service: str, /, wait: float = 30.0, **fields: Any) -> Any:
        """The reply, whether it says `success` or not. Raises if the service, or its reply, takes `wait` seconds."""
        with self._lock:
            if service not in self._clients:
                owner = dirname(service)  # of a parameter or lifecycle service
                if kind.__module__.startswith("face_memory."):
                    owner = join(owner, "face_recognizer")
                self._clients[service] = self.node.create_client(kind, service)
                self._probes[service] = self._probe(owner)
        probe = self._probes.get(service)
        if probe is None or _is_answered(probe, wait):
            self._probes.pop(service, None)
            if (reply := _ask(self._clients[service], kind.Request(**fields), wait)) is not None:
                return reply
        raise FaceMemoryError(Code.INACTIVE, f"{self.node.resolve_service_name(service)} does not answer")

    def meet(self, node: str, wait: float = 30.0) -> None:
        """Wait until that node runs, and has discovered every subscription that this client has so far."""
        if not _is_answered(self._probe(node), wait):
            raise FaceMemoryError(Code.INACTIVE, f"{self.node.resolve_service_name(node)} does not answer")

    def _probe(self, node: str) -> Any:
        """A node sends nothing, not even a reply, to a reader that it has not discovered, and we cannot see that.

        But it discovers our readers in the order of their making, so a reply to the newest vouches for all.
        """
        return self.node.create_client(GetState, f"{node}/get_state")

    def subscribe(self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any = 100) -> None:
        self.node.create_subscription(kind, topic, callback, qos)

    def close(self) -> None:
        self._closing.set()
        self._executor.create_task(lambda: None)  # spin_once returns only when it has run something
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spin(self) -> None:
        while not self._closing.is_set():
            with suppress(InvalidHandle):  # another thread has just destroyed a publisher or a subscription
                self._executor.spin_once()


def _ask(client: Any, request: Any, wait: float) -> Any:
    """The reply, or None."""
    if not client.wait_for_service(wait):
        return None
    future, answered = client.call_async(request), threading.Event()
    future.add_done_callback(lambda _: answered.set())
    if answered.wait(wait):
        return future.result()
    client.remove_pending_request(future)
    return None


def _is_answered(probe: Any, wait: float) -> bool:
    deadline = time.monotonic() + wait
    while (left := deadline - time.monotonic()) > 0:
        if _ask(probe, GetState.Request(), min(left, 1.0)) is not None:
            return True
    return False
