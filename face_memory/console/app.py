"""The console's HTTP routes: a thin shell over FaceMemory, and over the nodes' services for the live part."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from face_memory.api import FaceMemory
from face_memory.console.guard import Guard
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery.records import Person
from face_memory.media.photos import read_photo
from face_memory.vision.face import Array

if TYPE_CHECKING:
    from face_memory.ros.console_link import Link

MAX_UPLOAD_BYTES, MAX_PHOTOS = 100_000_000, 200
_UPLOAD_LIMIT = f"an upload may hold {MAX_PHOTOS} photos and {MAX_UPLOAD_BYTES // 10**6} MB"
_STATUS = {Code.NOT_FOUND: 404, Code.TOO_LARGE: 413, Code.STORE_FAILED: 503, Code.INACTIVE: 503}


def create_app(memory: FaceMemory, token: str, link: Link | None = None) -> Guard:
    app = Flask(__name__, static_folder="page", static_url_path="")
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    _people_routes(app, memory)
    _live_routes(app, link)

    @app.errorhandler(FaceMemoryError)
    def refused(error: FaceMemoryError) -> Any:
        return {"code": error.code.value, "error": str(error)}, _STATUS.get(error.code, 400)

    @app.errorhandler(HTTPException)
    def malformed(error: HTTPException) -> Any:
        if error.code == 413:
            return refused(FaceMemoryError(Code.TOO_LARGE, _UPLOAD_LIMIT))
        return {"code": Code.INVALID.value, "error": error.description}, error.code

    return Guard(app, token)


def _brief(person: Person) -> dict[str, Any]:
    seen = person.last_seen and person.last_seen.time
    return {"id": person.id, "name": person.name, "views": person.views, "learn": person.learn, "seen": seen}


def _people_routes(app: Flask, memory: FaceMemory) -> None:
    @app.get("/api/people")
    def people() -> Any:
        everyone = sorted(memory.people(), key=lambda person: person.name.casefold())
        portraits = memory.portraits()
        return {
            "people": [_brief(person) | {"portrait": portraits.get(person.id)} for person in everyone],
            "read_only": memory.settings.read_only,
            "upload_bytes": MAX_UPLOAD_BYTES,
        }

    @app.get("/api/people/<who>")
    def person(who: str) -> Any:
        return _brief(memory.person(who)) | {"clusters": [cluster.summary() for cluster in memory.views(who)]}

    @app.get("/api/views/<view>.jpg")
    def thumbnail(view: str) -> Any:
        return Response(memory.thumbnail(view), mimetype="image/jpeg")

    @app.post("/api/views/<view>/drop")
    def drop_view(view: str) -> Any:
        return _brief(memory.drop_view(view))

    @app.post("/api/people/<who>/rename")
    def rename(who: str) -> Any:
        return _brief(memory.rename(who, request.form["name"]))

    @app.post("/api/people/<who>/merge")
    def merge(who: str) -> Any:
        return _brief(memory.merge(who, request.form["target"]))

    @app.post("/api/people/<who>/forget")
    def forget(who: str) -> Any:
        return _brief(memory.forget(who))

    @app.post("/api/people/<who>/undo")
    def undo_visit(who: str) -> Any:
        return {"dropped": memory.undo_visit(who, request.form["visit"])}

    @app.post("/api/people/<who>/reset")
    def reset(who: str) -> Any:
        return {"dropped": memory.reset(who)}

    @app.post("/api/enroll")
    def enroll() -> Any:
        files = request.files.getlist("photos")
        if len(files) > MAX_PHOTOS:
            raise FaceMemoryError(Code.TOO_LARGE, _UPLOAD_LIMIT)
        read: list[str | None] = []
        skipped: list[str] = []

        def photos() -> Iterator[Array]:
            for file in files:
                try:
                    image = read_photo(file.read())
                except FaceMemoryError as error:
                    skipped.append(f"{file.filename}: {error}")
                else:
                    read.append(file.filename)
                    yield image
            if skipped and not read:
                raise FaceMemoryError(Code.BAD_IMAGE, "; ".join(skipped))

        done = memory.enroll(request.form["name"], photos(), new_person=_flag("new_person"), force=_flag("force"))
        skipped += [f"{read[each.index]}: {each.message}" for each in done.skipped]
        return _brief(done.person) | {"added": done.added, "skipped": skipped}


def _flag(name: str) -> bool:
    return request.form.get(name) == "true"


def _live_routes(app: Flask, link: Link | None) -> None:
    def linked() -> Link:
        if link is None:
            raise FaceMemoryError(Code.INACTIVE, "the console was started without ROS 2 and the built package")
        return link

    @app.get("/api/visits")
    def visits() -> Any:
        try:
            return {"visits": linked().visits(pictured=request.args.getlist("pictured"))}
        except FaceMemoryError as error:
            return {"visits": [], "unavailable": str(error)}

    @app.post("/api/tracks/<track>/enroll")
    def enroll_track(track: str) -> Any:
        return {"message": linked().enroll(track, request.form["name"], _flag("new_person"), _flag("force"))}

    @app.post("/api/tracks/<track>/correct")
    def correct(track: str) -> Any:
        return {"message": linked().correct(track, request.form["name"], _flag("force"))}
