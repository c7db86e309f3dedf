"""FaceMemory: the wiring. The nodes, the command line and the console are shells over it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.duplicates import Duplicate, Survey
from face_memory.gallery.judge import Judge
from face_memory.gallery.records import DISTRACTORS, LoggedVisit, Origin, Person, Source, View, new_id
from face_memory.gallery.snapshot import Gallery
from face_memory.gallery.teaching import AddDistractors, Correct, Correction, Enroll
from face_memory.live import Live
from face_memory.matching.sample import Probe, Sample
from face_memory.recognition import choosing, photos
from face_memory.recognition.camera import Camera
from face_memory.recognition.enrollment import Enrollment, Skipped
from face_memory.recognition.identity import Identity, Location, State
from face_memory.recognition.naming import Naming, lift_denials
from face_memory.recognition.samples import MAX_SAMPLES
from face_memory.recognition.scene import Scene
from face_memory.recognition.sitting import Progress, Sitting
from face_memory.roster import Roster
from face_memory.settings import Settings
from face_memory.storage import transfer
from face_memory.storage.backlog import Backlog
from face_memory.storage.database import Database
from face_memory.storage.history import Page
from face_memory.storage.memory import Memory
from face_memory.storage.retention import Retention
from face_memory.stream import Stream
from face_memory.vision.align import CANONICAL, SIDE
from face_memory.vision.face import Array, Crop, Place
from face_memory.vision.finder import FaceFinder, find_in_photo

__all__ = [
    "Code",
    "Correction",
    "Duplicate",
    "Enrollment",
    "FaceMemory",
    "FaceMemoryError",
    "Identity",
    "Location",
    "LoggedVisit",
    "Page",
    "Person",
    "Place",
    "Progress",
    "State",
]

SURVEYED = 20  # the people whom one call of `health` compares with the others


@dataclass(frozen=True)
class Health:
    engine: str
    fallback: bool  # `auto` had to settle for classic, so retention does not count
    frozen: bool  # and the database was built under neural, so nothing is learned
    people: int
    views: int  # with the visitors'
    store_error: str  # empty if the database can be written
    visitors: int = 0
    duplicates: tuple[Duplicate, ...] = ()  # those found so far


class FaceMemory(Roster):
    """Any thread may call any method. A refusal is a FaceMemoryError. `who` is a person's name or id."""

    def __init__(
        self, database: str | os.PathLike[str] | None = None, engine: str | Engine = "auto", **settings: Any
    ) -> None:
        """`settings` are the fields of `Settings`. Several memories may share one built `Engine`."""
        choice = engine.name if isinstance(engine, Engine) else engine
        self.settings = Settings(database=os.fspath(database or ""), engine=choice, **settings)
        self.engine = engine if isinstance(engine, Engine) else Engine.build(self.settings)
        self._fallback = engine == "auto" and self.engine.name != "neural"
        file = Database(self.settings.database_path, self.settings.read_only)
        super().__init__(Memory(file, self.engine, paused=self._fallback))
        self._frozen = self._fallback and self._store.has_engine("neural")
        self._retention = Retention(self.memory, self.settings)
        self._backlog = Backlog(self.memory, (self._purge, self.memory.look_after, self._enforce_retention))
        self._live = Live(Scene(self.memory.gallery, self.settings, not self._frozen), self._backlog.post)
        self.memory.on_gallery = self._adopt
        self._backlog.start()

    def warm_up(self, frames: bool = True) -> None:
        """Compile the networks now, which the first face would otherwise wait for.

        A program that only calls `observe` needs none of those for finding faces in `frames`.
        """
        if frames:
            FaceFinder(self.engine.detector, self.settings).warm_up()
        self.engine.matcher.describe(Crop(np.zeros((SIDE, SIDE, 3), np.uint8), CANONICAL))

    def configure(self, **settings: Any) -> None:
        """Change settings that are marked `live`, on every stream."""
        if fixed := settings.keys() - {each.name for each in fields(Settings) if each.metadata["live"]}:
            raise FaceMemoryError(Code.INVALID, f"{min(fixed)} is no setting that can change while the memory is open")
        with self._live.scene() as scene:
            self.settings = replace(self.settings, **settings)
            scene.configure(self.settings)

    def flush(self) -> None:
        """Commit now what the streams have learned and logged, which is otherwise done in the background."""
        self._backlog.flush()

    @property
    def learning(self) -> bool:
        """Set it false to freeze learning on every stream."""
        return self.settings.learning

    @learning.setter
    def learning(self, on: bool) -> None:
        self.configure(learning=bool(on))

    # Recognizing

    def identify(self, image: Array) -> list[Identity]:
        """The faces in a BGR photo, largest first. Never learns."""
        faces = find_in_photo(self.engine.detector, image)
        probes = [Probe(self.engine.matcher.describe(face.crop), face.quality) for face in faces]
        return photos.identify(faces, probes, Judge(self.memory.gallery, self.settings.stranger_rate))

    def stream(self, learn: bool = True, camera: str = "") -> Stream:
        """Follow one camera. With `learn` false, it changes nothing in the database."""
        opened = Camera(camera, self.engine.detector_name, learn)
        return Stream(self._live, self.engine, opened, lambda: self.settings, self._backlog.flush)

    # Naming

    def enroll(
        self,
        name: str,
        images: Iterable[Array],
        *,
        new_person: bool = False,
        force: bool = False,
        learn: bool | None = None,
    ) -> Enrollment:
        """Enroll up to five varied views from BGR photos. Unusable ones are skipped and reported; all is an error.

        A known name gains views, unless `new_person`. `force` accepts a face that seems to be someone else.
        `learn` switches learning on or off for this person.
        """
        self._check_enrollable(name)
        samples, skipped = photos.to_enroll(images, self.engine, self.memory.gallery.matcher)
        change = Enroll(name, self._views(samples), new_person, force, learn)
        return replace(self._enroll(change, samples), skipped=skipped)

    def enroll_live(
        self,
        name: str,
        track_id: str = "",
        *,
        camera: str = "",
        timeout: float = 5.0,
        new_person: bool = False,
        force: bool = False,
        learn: bool | None = None,
        progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Enrollment:
        """Enroll a track, or the one face in view, from another thread's frames.

        It waits up to `timeout` seconds for good and varied views, and tells `progress` a few times a second how it
        is going. Once `cancel` is set, it raises and has stored nothing.
        """
        self._check_enrollable(name)
        tracklet, samples = self._live.gather(Sitting(track_id, camera), timeout, progress, cancel)
        with self._live.scene() as scene:
            naming, views = Naming(scene, tracklet), tracklet.views(samples, Origin.ENROLLED)
            change = Enroll(
                name, views, new_person, force, learn, naming.prefixes(), naming.beside(), tracklet.visitor_id
            )
        return self._enroll(change, samples, naming)

    def enroll_video(
        self,
        name: str,
        frames: Iterable[tuple[Array, float]],
        *,
        new_person: bool = False,
        force: bool = False,
        learn: bool | None = None,
    ) -> Enrollment:
        """Enroll the main face of a video, given as (BGR frame, stamp)."""
        self._check_enrollable(name)
        gallery, cast = self.memory.gallery, choosing.Cast()
        aside = Live(Scene(gallery, self.settings))  # a film's people are not present
        camera = Camera("", self.engine.detector_name, writes=False)
        stream = Stream(aside, self.engine, camera, lambda: self.settings, lambda: None)
        for frame, stamp in frames:
            stream.process(frame, stamp)
            with aside.scene() as scene:
                cast.add(shown := [each for each in scene.in_view() if not each.missed])
                aside.enrolling.clear()
                aside.enrolling.update(each.id for each in shown if len(each.samples) < MAX_SAMPLES)
        samples = choosing.to_enroll(cast.lead(gallery.matcher), gallery.matcher)
        return self._enroll(Enroll(name, self._views(samples), new_person, force, learn), samples)

    def correct(self, track_id: str, who: str | None, *, force: bool = False) -> Correction:
        """Say who a track is, or None for nobody known. All that its visit gave under another name is withdrawn.

        A new name is enrolled. It objects where `enroll` would, unless `force`.
        """
        self.memory.database.check_writable()
        with self._live.scene() as scene:
            tracklet = scene.find(track_id)
            samples = (
                choosing.to_enroll(tracklet, scene.judge.gallery.matcher, lenient=True) if who else tracklet.samples
            )
            naming, views = Naming(scene, tracklet), tracklet.views(list(samples), Origin.CORRECTED)
            change = Correct(naming.withdrawal(), who or None, views, force, naming.beside(), tracklet.visitor_id)

        def settle(done: Correction, gallery: Gallery) -> None:
            with self._live.scene():
                naming.settle(done.person.id if done.person else None, gallery)

        return self.memory.apply(change, settle)

    def add_strangers(self, images: Iterable[Array]) -> Enrollment:
        """Add distractors: a face that is more like one of them than like anyone enrolled gets no name."""
        self.memory.database.check_writable()
        skipped: list[Skipped] = []
        indices, samples = zip(*photos.subjects(images, self.engine, skipped), strict=True)
        views = self._views(samples)
        added, known = self.memory.apply(AddDistractors(views))
        if len(known) == len(views):
            raise FaceMemoryError(Code.ALREADY_ENROLLED, "every usable photo shows someone who is enrolled")
        reason = Code.ALREADY_ENROLLED, "this is someone who is enrolled"
        skipped += [Skipped(index, *reason) for index, view in zip(indices, views, strict=True) if view in known]
        return Enrollment(self.memory.gallery.people[DISTRACTORS], len(added), skipped)

    def import_archive(self, path: str | os.PathLike[str], on_clash: str = "skip") -> transfer.Imported:
        """Add an archive's people in one transaction.

        Someone whose name another person has here is left out and reported, unless `on_clash` is "merge" or
        "keep-both". Someone who is here already gains the enrolled views that they lack.
        """
        self.memory.database.check_writable()
        self._retention.promise(patience=None)
        done = self.memory.apply(transfer.Import.read(Path(path), self.engine, on_clash))
        touched, gallery = {person.id for person in done.added + done.updated}, self.memory.gallery
        others = {id_: revision for id_, revision in gallery.revisions.items() if id_ not in touched}
        return replace(done, duplicates=Survey(others).advanced(gallery).duplicates(gallery))

    def _check_enrollable(self, name: str) -> None:
        self.memory.database.check_writable()
        names.clean(name)

    def _views(self, samples: Sequence[Sample]) -> tuple[View, ...]:
        return Source(new_id("v"), "", self.engine.detector_name).views(samples, Origin.ENROLLED)

    def _enroll(self, change: Enroll, samples: Sequence[Sample], naming: Naming | None = None) -> Enrollment:
        def settle(done: tuple[Person, int], gallery: Gallery) -> None:
            with self._live.scene() as scene:
                lift_denials(scene, samples)
                if naming:
                    naming.settle(done[0].id, gallery)

        return Enrollment(*self.memory.apply(change, settle))

    # Housekeeping

    def health(self) -> Health:
        """Each call takes the search for duplicates a little further."""
        gallery = self.memory.gallery
        people, duplicates = gallery.everyone(), tuple(self._duplicates(gallery, SURVEYED))
        visitors = gallery.visitors.everyone()
        counts = len(people), sum(each.views for each in people + visitors)
        error = self.memory.database.error or self._backlog.error
        return Health(self.engine.name, self._fallback, self._frozen, *counts, error, len(visitors), duplicates)

    def _adopt(self, gallery: Gallery) -> None:
        with self._live.scene() as scene:
            scene.adopt(gallery)

    def _purge(self) -> None:
        with self._live.scene() as scene:
            scene.purge(time.monotonic())

    def _enforce_retention(self) -> None:
        with self._live.scene() as scene:
            seen = {each.claim.person_id for each in scene.tracklets() if each.claim}
        self._retention.enforce(seen)

    def close(self) -> None:
        self._live.close()
        self._backlog.close()
        with suppress(FaceMemoryError):
            self._retention.close()
        super().close()
