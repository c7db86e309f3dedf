"""A blocking client of the nodes, for programs that are not nodes themselves."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any

import rclpy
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
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def call(self, kind: Any, service: str, /, wait: float = 30.0, **fields: Any) -> Any:
        """The reply, whether it says `success` or not. Raises if the service, or its reply, takes `wait` seconds."""
        with self._lock:
            if service not in self._clients:
                self._clients[service] = self.node.create_client(kind, service)
        client, answered = self._clients[service], threading.Event()
        if client.wait_for_service(wait):
            future = client.call_async(kind.Request(**fields))
            future.add_done_callback(lambda _: answered.set())
            if answered.wait(wait):
                return future.result()
            client.remove_pending_request(future)
        raise FaceMemoryError(Code.INACTIVE, f"{self.node.resolve_service_name(service)} does not answer")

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
            self._executor.spin_once()
