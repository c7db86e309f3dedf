"""The recognizer's services. Each call runs on a thread of a pool, so that a slow one holds up no other."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from face_memory import srv
from face_memory.errors import Code, FaceMemoryError
from face_memory.msg import SkippedImage
from face_memory.ros.images import to_bgr
from face_memory.ros.messages import identity_message, person_message, visit_message

if TYPE_CHECKING:
    from face_memory.ros.recognizer import FaceRecognizer

SERVICES = {
    "enroll": srv.Enroll,
    "identify": srv.Identify,
    "correct": srv.Correct,
    "list_people": srv.ListPeople,
    "list_visits": srv.ListVisits,
    "rename": srv.Rename,
    "merge": srv.Merge,
    "forget": srv.Forget,
}
MAX_IMAGES = 200
DEFAULT_TIMEOUT, MAX_TIMEOUT = 5.0, 60.0
_LEARN = {
    srv.Enroll.Request.LEARNING_UNCHANGED: None,
    srv.Enroll.Request.LEARNING_ON: True,
    srv.Enroll.Request.LEARNING_OFF: False,
}
Handler = Callable[[Any, Any], str]  # fills the reply, and returns its message


class Services:
    def __init__(self, node: FaceRecognizer) -> None:
        self._node = node
        self._pool = ThreadPoolExecutor(32, "service")
        group = ReentrantCallbackGroup()
        for name, kind in SERVICES.items():
            node.create_service(kind, name, self._in_the_pool(getattr(self, name)), callback_group=group)

    def _in_the_pool(self, handler: Handler) -> Any:
        async def callback(request: Any, reply: Any) -> Any:
            answered: Future = Future(executor=self._node.executor)
            self._pool.submit(self._answer, handler, request, reply).add_done_callback(partial(self._wake, answered))
            await answered
            return reply

        return callback

    def _wake(self, answered: Future, _: Any) -> None:
        answered.set_result(None)
        if executor := self._node.executor:
            executor.wake()

    def _answer(self, handler: Handler, request: Any, reply: Any) -> None:
        try:
            if not self._node.active:
                raise FaceMemoryError(Code.INACTIVE, "the recognizer is not active")
            reply.message = handler(request, reply)
            reply.success, reply.code = True, Code.OK.value
            self._node.announce()
        except FaceMemoryError as error:
            reply.code, reply.message = error.code.value, str(error)
        except Exception as error:
            reply.code, reply.message = "failed", f"{type(error).__name__}: {error}"
            # The error's text may hold a name, which must not reach a log.
            self._node.complain(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")

    def enroll(self, request: Any, reply: Any) -> str:
        images = [*request.images, *request.compressed_images]
        if len(images) > MAX_IMAGES:
            raise FaceMemoryError(Code.TOO_LARGE, f"a request may hold {MAX_IMAGES} images, not {len(images)}")
        if images and request.track_id:
            raise FaceMemoryError(Code.INVALID, "give images or a track_id, not both")
        if not 0 <= request.timeout <= MAX_TIMEOUT:
            raise FaceMemoryError(Code.INVALID, f"timeout must be from 0 to {MAX_TIMEOUT:g} s, not {request.timeout:g}")
        if request.learning not in _LEARN:
            raise FaceMemoryError(Code.INVALID, f"learning must be 0, 1 (on) or 2 (off), not {request.learning}")
        options = {"new_person": request.new_person, "force": request.force, "learn": _LEARN[request.learning]}
        if images:
            done = self._enroll_images(request.name, images, options, reply)
        else:
            where = {"camera": request.camera, "timeout": request.timeout or DEFAULT_TIMEOUT}
            done = self._node.memory.enroll_live(request.name, request.track_id, **where, **options)
        reply.person, reply.added = person_message(done.person), done.added
        skipped = f"; skipped {len(reply.skipped)} of {len(images)} images" if reply.skipped else ""
        return f"enrolled {done.person.name} with {done.added} new views{skipped}"

    def _enroll_images(self, name: str, images: list[Any], options: dict[str, Any], reply: Any) -> Any:
        decoded: list[int] = []

        def one_at_a_time() -> Any:
            for index, message in enumerate(images):
                try:
                    image = to_bgr(message)
                except FaceMemoryError as error:
                    reply.skipped.append(SkippedImage(index=index, code=error.code.value, message=str(error)))
                else:
                    decoded.append(index)
                    yield image
            if not decoded:
                raise FaceMemoryError(Code(reply.skipped[0].code), reply.skipped[0].message)

        done = self._node.memory.enroll(name, one_at_a_time(), **options)
        unusable = [SkippedImage(index=decoded[s.index], code=s.code.value, message=s.message) for s in done.skipped]
        reply.skipped = sorted([*reply.skipped, *unusable], key=lambda each: each.index)
        return done

    def identify(self, request: Any, reply: Any) -> str:
        raw, compressed = request.image, request.compressed_image
        # An image with a size and no data is a fault, not a question about who is in view.
        image = raw if len(raw.data) or raw.width or raw.height else compressed if len(compressed.data) else None
        if image is None:
            found = [(each, self._node.frame_id(each)) for each in self._node.in_view()]
        else:
            found = [(each, image.header.frame_id) for each in self._node.memory.identify(to_bgr(image))]
        reply.identities = [identity_message(each, frame_id, candidates=True) for each, frame_id in found]
        return f"faces: {len(found)}, known: {sum(1 for each in reply.identities if each.name)}"

    def correct(self, request: Any, reply: Any) -> str:
        done = self._node.memory.correct(request.track_id, request.name or None, force=request.force)
        if done.person:
            reply.person = person_message(done.person)
        reply.removed = [person_message(each) for each in done.removed]
        reply.still_enrolled = [person_message(each) for each in done.still_enrolled]
        return done.message

    def list_people(self, _: Any, reply: Any) -> str:
        reply.people = [person_message(each) for each in self._node.memory.people()]
        return f"people: {len(reply.people)}"

    def list_visits(self, _: Any, reply: Any) -> str:
        reply.visits = [visit_message(each, self._node.frame_id(each.identity)) for each in self._node.memory.visits()]
        return f"visits: {len(reply.visits)}"

    def rename(self, request: Any, reply: Any) -> str:
        reply.person = person_message(self._node.memory.rename(request.name, request.new_name))
        return f"renamed to {reply.person.name}"

    def merge(self, request: Any, reply: Any) -> str:
        reply.person = person_message(self._node.memory.merge(request.source, request.target))
        return f"merged into {reply.person.name}"

    def forget(self, request: Any, reply: Any) -> str:
        person = self._node.memory.forget(request.name)
        reply.person_id = person.id
        return f"forgot {person.name}"
