"""Runs each request on a thread of a pool, so that a slow one holds up no other, and gives its reply a code."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.task import Future

from face_memory.errors import Code, FaceMemoryError

if TYPE_CHECKING:
    from face_memory.ros.recognizer import FaceRecognizer

Handler = Callable[[Any, Any], str]  # takes the request, fills the reply, and returns its message


def check_active(node: FaceRecognizer) -> None:
    if not node.active:
        raise FaceMemoryError(Code.INACTIVE, "the recognizer is not active")


class Answerer:
    def __init__(self, node: FaceRecognizer, name: str) -> None:
        self._node = node
        self._pool = ThreadPoolExecutor(32, name)

    async def answer(self, handler: Handler, request: Any, reply: Any) -> Any:
        """Await it in a callback of the node's executor. It returns the reply."""
        answered: Future = Future(executor=self._node.executor)
        self._pool.submit(self._fill, handler, request, reply).add_done_callback(partial(self._wake, answered))
        await answered
        return reply

    def _wake(self, answered: Future, _: Any) -> None:
        answered.set_result(None)
        if executor := self._node.executor:
            executor.wake()

    def _fill(self, handler: Handler, request: Any, reply: Any) -> None:
        try:
            check_active(self._node)
            reply.message = handler(request, reply)
            reply.success, reply.code = True, Code.OK.value
            self._node.announce()
        except FaceMemoryError as error:
            reply.code, reply.message = error.code.value, str(error)
        except Exception as error:
            reply.code, reply.message = "failed", f"{type(error).__name__}: {error}"
            # The error's text may hold a name, which must not reach a log.
            self._node.complain(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
