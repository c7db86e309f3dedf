"""Enrolling from the live view: the action `enroll_live`, and what it shares with the service `enroll`."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from face_memory.action import EnrollLive
from face_memory.api import Enrollment, Progress
from face_memory.errors import Code, FaceMemoryError
from face_memory.ros.answering import Answerer, check_active
from face_memory.ros.messages import person_message

if TYPE_CHECKING:
    from face_memory.ros.recognizer import FaceRecognizer

SERVICE_TIMEOUT, MAX_TIMEOUT = 5.0, 60.0
ACTION_TIMEOUT = 20.0  # time enough to hear a hint and to follow it
_RESULT_KEPT = 120  # seconds. Some releases count them from the goal's start, so they must outlast MAX_TIMEOUT
_LAST_RESULTS = 1.0  # seconds
_LEARN = {
    EnrollLive.Goal.LEARNING_UNCHANGED: None,
    EnrollLive.Goal.LEARNING_ON: True,
    EnrollLive.Goal.LEARNING_OFF: False,
}


def options_of(request: Any) -> dict[str, Any]:
    """Checks a request or a goal, and returns the keywords that every way of enrolling takes."""
    if not 0 <= request.timeout <= MAX_TIMEOUT:
        raise FaceMemoryError(Code.INVALID, f"timeout must be from 0 to {MAX_TIMEOUT:g} s, not {request.timeout:g}")
    if request.learning not in _LEARN:
        raise FaceMemoryError(Code.INVALID, f"learning must be 0, 1 (on) or 2 (off), not {request.learning}")
    return {"new_person": request.new_person, "force": request.force, "learn": _LEARN[request.learning]}


def enroll_live(
    node: FaceRecognizer,
    request: Any,
    default_timeout: float,
    tell: Callable[[Progress], None] = lambda _: None,
    cancel: threading.Event | None = None,
) -> Enrollment:
    def progress(now: Progress) -> None:
        check_active(node)
        tell(now)

    options, timeout = options_of(request), request.timeout or default_timeout
    return node.memory.enroll_live(
        request.name,
        request.track_id,
        camera=request.camera,
        timeout=timeout,
        progress=progress,
        cancel=cancel,
        **options,
    )


def report(done: Enrollment, reply: Any) -> str:
    reply.person, reply.added = person_message(done.person), done.added
    return f"enrolled {done.person.name} with {done.added} new views"


class EnrollAction:
    """Every goal is accepted, since a rejection could not say why."""

    def __init__(self, node: FaceRecognizer) -> None:
        self._node, self._answerer = node, Answerer(node, "action")
        self._cancels: defaultdict[bytes, threading.Event] = defaultdict(threading.Event)  # by goal
        self._feedback_topic = node.resolve_topic_name("enroll_live/_action/feedback")
        self._server = ActionServer(
            node,
            EnrollLive,
            "enroll_live",
            execute_callback=self._execute,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=_RESULT_KEPT,
        )

    def _cancel(self, goal: Any) -> CancelResponse:
        self._cancels[bytes(goal.goal_id.uuid)].set()
        return CancelResponse.ACCEPT

    async def _execute(self, goal: Any) -> Any:
        key = bytes(goal.goal_id.uuid)
        cancel, attended = self._cancels[key], False

        def tell(now: Progress) -> None:
            nonlocal attended
            clients = self._node.count_subscribers(self._feedback_topic)
            if attended and not clients:  # or whoever came by next would get this name
                cancel.set()
            attended |= bool(clients)
            counts = {"views": now.views, "wanted": now.wanted}
            goal.publish_feedback(
                EnrollLive.Feedback(code=now.code.value, hint=now.hint, track_id=now.track_id, **counts)
            )

        def enroll(request: Any, result: Any) -> str:
            return report(enroll_live(self._node, request, ACTION_TIMEOUT, tell, cancel), result)

        result = await self._answerer.answer(enroll, goal.request, EnrollLive.Result())
        del self._cancels[key]
        if result.success:  # also if a cancel came while the views were being written
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return result

    def finish(self) -> None:
        """Once the node is inactive and its executor has stopped, send the results that clients still wait for."""
        end = time.monotonic() + _LAST_RESULTS
        if self._cancels and (executor := self._node.executor):
            while time.monotonic() < end:
                executor.spin_once(0.05)

    def close(self) -> None:
        self._server.destroy()
