"""The console's live part: an ordinary client of the recognizer's services."""

from __future__ import annotations

import base64
from collections.abc import Collection
from typing import Any

from rclpy.exceptions import InvalidNamespaceException

from face_memory import srv
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.ros.client import Client

LIST_SECONDS, CHANGE_SECONDS = 3.0, 20.0


class Link:
    def __init__(self, namespace: str, read_only: bool = False) -> None:
        self._read_only = read_only
        try:
            self._client = Client(namespace)
        except InvalidNamespaceException:
            raise FaceMemoryError(Code.INVALID, f"{namespace} is not a valid ROS namespace") from None

    def _call(self, kind: Any, service: str, wait: float, **fields: Any) -> Any:
        reply = self._client.call(kind, service, wait, **fields)
        if not reply.success:
            raise FaceMemoryError(next((code for code in Code if code == reply.code), Code.INVALID), reply.message)
        return reply

    def visits(self, pictured: Collection[str] = ()) -> list[dict[str, Any]]:
        """Newest first. The faces whose keys are `pictured` already are left out."""
        found = []
        for visit in self._call(srv.ListVisits, "list_visits", LIST_SECONDS).visits:
            who = visit.identity
            key = f"{visit.id}-{who.track_id}"  # a visit may have several tracks, and a track several visits
            face = None if key in pictured else base64.b64encode(visit.face.data).decode()
            times = {"arrived": visit.arrived.sec, "left": None if visit.running else visit.left.sec}
            found.append(
                {"key": key, "track": who.track_id, "name": who.name, "camera": who.camera, "face": face, **times}
            )
        return found

    def _change(self, kind: Any, service: str, **fields: Any) -> str:
        if self._read_only:
            raise FaceMemoryError(Code.READ_ONLY, "the console is read-only")
        return str(self._call(kind, service, CHANGE_SECONDS, **fields).message)

    def enroll(self, track_id: str, name: str, new_person: bool, force: bool) -> str:
        options = {"new_person": new_person, "force": force}
        return self._change(srv.Enroll, "enroll", track_id=track_id, name=names.clean(name), **options)

    def correct(self, track_id: str, name: str, force: bool) -> str:
        """An empty name means nobody known."""
        return self._change(srv.Correct, "correct", track_id=track_id, name=name and names.clean(name), force=force)

    def close(self) -> None:
        self._client.close()
