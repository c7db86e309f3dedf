"""The recognizer's services."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from rclpy.callback_groups import ReentrantCallbackGroup

from face_memory import srv
from face_memory.api import Location
from face_memory.errors import Code, FaceMemoryError
from face_memory.msg import SkippedImage
from face_memory.ros import enrolling
from face_memory.ros.answering import Answerer, Handler
from face_memory.ros.images import to_bgr
from face_memory.ros.messages import (
    identity_message,
    logged_visit_message,
    person_message,
    seconds,
    time_message,
    visit_message,
    xyz,
)
from face_memory.storage.history import PAGE

if TYPE_CHECKING:
    from face_memory.ros.recognizer import FaceRecognizer

SERVICES = {
    "enroll": srv.Enroll,
    "identify": srv.Identify,
    "correct": srv.Correct,
    "list_people": srv.ListPeople,
    "list_visits": srv.ListVisits,
    "list_visitors": srv.ListVisitors,
    "history": srv.History,
    "locate": srv.Locate,
    "set_attribute": srv.SetAttribute,
    "rename": srv.Rename,
    "merge": srv.Merge,
    "forget": srv.Forget,
}
MAX_IMAGES = 200
_FRESH = 1.0  # seconds for which a listener can be trusted to hold the transforms of a sight


class Services:
    def __init__(self, node: FaceRecognizer) -> None:
        self._node, self._answerer = node, Answerer(node, "service")
        group = ReentrantCallbackGroup()
        for name, kind in SERVICES.items():
            node.create_service(kind, name, self._in_the_pool(getattr(self, name)), callback_group=group)

    def _in_the_pool(self, handler: Handler) -> Any:
        async def callback(request: Any, reply: Any) -> Any:
            return await self._answerer.answer(handler, request, reply)

        return callback

    def enroll(self, request: Any, reply: Any) -> str:
        images = [*request.images, *request.compressed_images]
        if len(images) > MAX_IMAGES:
            raise FaceMemoryError(Code.TOO_LARGE, f"a request may hold {MAX_IMAGES} images, not {len(images)}")
        if images and request.track_id:
            raise FaceMemoryError(Code.INVALID, "give images or a track_id, not both")
        if not images:
            return enrolling.report(enrolling.enroll_live(self._node, request, enrolling.SERVICE_TIMEOUT), reply)
        done = self._enroll_images(request.name, images, enrolling.options_of(request), reply)
        skipped = f"; skipped {len(reply.skipped)} of {len(images)} images" if reply.skipped else ""
        return enrolling.report(done, reply) + skipped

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

    def list_visitors(self, _: Any, reply: Any) -> str:
        reply.visitors = [person_message(each) for each in self._node.memory.visitors()]
        off = "; to remember strangers, set remember_visitors_days"
        return f"visitors: {len(reply.visitors)}{'' if self._node.settings.remember_visitors_days else off}"

    def history(self, request: Any, reply: Any) -> str:
        period = seconds(request.since) or None, seconds(request.until) or None
        page = self._node.memory.history(request.name or None, *period, limit=request.limit or PAGE, page=request.page)
        reply.visits = [logged_visit_message(each) for each in page]
        reply.next_page, reply.total = page.next_page, -1 if page.total is None else page.total
        more = "for older ones, send next_page as page" if page.next_page else ""
        return "; ".join(filter(None, (f"visits: {len(page)}", more, page.notice)))

    def locate(self, request: Any, reply: Any) -> str:
        found = self._node.memory.locate(request.name)
        reply.person, reply.present = person_message(found.person), found.present
        ago = max(time.time() - found.time, 0)
        text = f"{found.person.label} {'is here' if found.present else f'was last seen {ago:.0f} s ago'}"
        if not (found.position and found.frame_id):
            target = self._node.settings.target_frame
            needs = f"a transform to {target}" if target else "a frame_id in the images"
            return f"{text}; the place is unknown, since that sight lacked camera_info or {needs}"
        reply.has_position, reply.point.point = True, xyz(Point, found.position)
        reply.point.header.frame_id, reply.point.header.stamp = found.frame_id, self._stamp(found, ago)
        return text

    def _stamp(self, found: Location, ago: float) -> Time:
        """A point that is fixed in the world holds at any time. One in a camera's frame holds only at its own."""
        if found.frame_id == self._node.settings.target_frame and (found.stamp is None or ago > _FRESH):
            return Time()
        return time_message(found.time if found.stamp is None else found.stamp)

    def set_attribute(self, request: Any, reply: Any) -> str:
        person = self._node.memory.set_attribute(request.name, request.key, request.value)
        reply.person = person_message(person)
        return f"{person.label} now has {'the' if request.value else 'no'} attribute {request.key}"

    def rename(self, request: Any, reply: Any) -> str:
        reply.person = person_message(self._node.memory.rename(request.name, request.new_name))
        return f"renamed to {reply.person.name}"

    def merge(self, request: Any, reply: Any) -> str:
        person = self._node.memory.merge(request.source, request.target)
        reply.person = person_message(person)
        return f"merged into {person.label}"

    def forget(self, request: Any, reply: Any) -> str:
        person = self._node.memory.forget(request.name)
        reply.person_id = person.id
        return f"forgot {person.label}"
