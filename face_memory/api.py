"""FaceMemory: the whole job. The nodes, the command line and the console are shells over it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from face_memory.admin import Admin
from face_memory.engine import Engine
from face_memory.errors import Code, FaceMemoryError
from face_memory.gallery import names
from face_memory.gallery.records import DISTRACTORS, Person, Sighting
from face_memory.matching.sample import Sample
from face_memory.recognition.corrections import Corrections
from face_memory.recognition.decision import Judge
from face_memory.recognition.enrollment import Enrollment, Registrar, Skipped, best_of, main_stretch
from face_memory.recognition.identity import Event, Identity, State, Visit
from face_memory.recognition.recognizer import Recognizer
from face_memory.recognition.stream import Stream
from face_memory.recognition.stretch import Stretch
from face_memory.recognition.teacher import Teacher
from face_memory.settings import Settings
from face_memory.storage.database import Database
from face_memory.storage.memory import Memory
from face_memory.storage.worker import Worker
from face_memory.vision.align import CANONICAL, SIDE
from face_memory.vision.face import Array, Crop
from face_memory.vision.finder import FaceFinder, find_in_photo

__all__ = ["Code", "Enrollment", "FaceMemory", "FaceMemoryError", "Identity", "Person", "State"]


@dataclass(frozen=True)
class Health:
    engine: str
    fallback: bool  # `auto` had to settle for classic
    frozen: bool  # and the database was built under neural, so nothing is learned
    people: int
    views: int
    store_error: str  # empty if the latest write worked


class FaceMemory(Admin):
    """Any thread may call any method. A refusal is a FaceMemoryError. `who` is a person's name or id."""

    def __init__(
        self, database: str | os.PathLike[str] | None = None, engine: str | Engine = "auto", **settings: Any
    ) -> None:
        """`settings` are the fields of `Settings`. Several memories may share one built `Engine`."""
        choice = engine.name if isinstance(engine, Engine) else engine
        self.settings = Settings(database=os.fspath(database or ""), engine=choice, **settings)
        self.engine = engine if isinstance(engine, Engine) else Engine.build(self.settings)
        self.memory = Memory(Database(self.settings.database_path, self.settings.read_only), self.engine)
        self._worker = Worker(self._housekeep)
        self._judge = Judge(self.memory.mirror, self.settings.stranger_rate)
        self._teacher = Teacher(self.memory, self._worker, self.settings.learning)
        self._recognizer = Recognizer(self.memory, self._judge, self._teacher, self.settings)
        self._registrar = Registrar(self.memory, self._judge, self.engine.detector, self._recognizer)
        self._corrections = Corrections(self.memory, self._judge, self._recognizer)
        self._fallback = engine == "auto" and self.engine.name == "classic"
        self._teacher.frozen = self._fallback and self.memory.store.has_engine("neural")
        self.memory.mirror.on_gone = self._corrections.drop

    def warm_up(self) -> None:
        """Compile the matcher now, which the first face would otherwise wait for."""
        self.engine.matcher.describe(Crop(np.zeros((SIDE, SIDE, 3), np.uint8), CANONICAL))

    def identify(self, image: Array) -> list[Identity]:
        """The faces in a BGR photo, largest first. Never learns."""
        return self._judge.identify(find_in_photo(self.engine.detector, image))

    def stream(self, learn: bool = True, camera: str = "") -> Stream:
        """Follow one camera. With `learn` false, it changes nothing in the database."""
        make_finder = partial(FaceFinder, self.engine.detector, self.settings)
        return Stream(self._recognizer, self._recognizer.open(camera, learn), make_finder, self._worker.flush)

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
        looks, skipped = self._registrar.from_photos(images, force)
        return replace(self._enroll(name, looks, None, new_person, force, learn), skipped=skipped)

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
    ) -> Enrollment:
        """Enroll a track, or the one face in view, waiting up to `timeout` seconds for another thread's frames."""
        self._check_enrollable(name)
        stretch, looks = self._registrar.from_view(track_id, camera, timeout)
        return self._enroll(name, looks, stretch, new_person, force, learn)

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
        aside = Recognizer(self.memory, self._judge, self._teacher, self.settings)  # a film's people are not present
        stretch = main_stretch(aside, self._judge, FaceFinder(self.engine.detector, self.settings), frames)
        return self._enroll(name, best_of(stretch), None, new_person, force, learn)

    def _check_enrollable(self, name: str) -> None:
        self.memory.database.check_writable()
        names.clean(name)

    def _enroll(
        self, name: str, looks: list[Sample], stretch: Stretch | None, new_person: bool, force: bool, learn: bool | None
    ) -> Enrollment:
        if not force:
            self._registrar.vet(name, looks, new_person)
        person, added = self.memory.enroll(name, looks, stretch.visit if stretch else "", new_person, learn)
        self._corrections.lift_denials(looks)
        if stretch:
            self._corrections.assign(stretch, person)
        return Enrollment(person, added)

    def add_strangers(self, images: Iterable[Array]) -> Enrollment:
        """Add distractors: a face that is more like one of them than like anyone enrolled gets no name."""
        self.memory.database.check_writable()
        skipped: list[Skipped] = []
        looks = self._registrar.strangers(images, skipped)
        return Enrollment(*self.memory.add_strangers(looks), skipped)

    def correct(self, track_id: str, who: str | None) -> Person | None:
        """Say who a track is, or None for nobody known. Withdraws what its visit taught. A new name is enrolled."""
        self.memory.database.check_writable()
        return self._corrections.correct(track_id, who or None)

    def present(self) -> list[Identity]:
        """Who is here, over all streams: one identity a running visit."""
        with self._recognizer.lock:
            return self._recognizer.visits.present()

    def events(self) -> list[Event]:
        """The arrivals and departures since the last call."""
        with self._recognizer.lock:
            return self._recognizer.visits.events()

    def visits(self) -> list[Visit]:
        """Running and recent visits, newest first."""
        with self._recognizer.lock:
            return self._recognizer.visits.history()

    def people(self) -> list[Person]:
        """Everyone, in order of enrollment."""
        self.memory.mirror.sync()
        people = dict(self.memory.mirror.people)
        for here in self.present():
            if here.person_id in people:
                seen = Sighting(time.time(), here.camera, here.face.position)
                people[here.person_id] = replace(people[here.person_id], last_seen=seen)
        return [person for person in people.values() if person.id != DISTRACTORS]

    def person(self, who: str) -> Person:
        return self.memory.person(who)

    def rename(self, who: str, name: str) -> Person:
        return self.memory.rename(who, name)

    def merge(self, source: str, target: str) -> Person:
        """`target` takes all of `source`'s views, and `source` is gone."""
        return self.memory.merge(source, target)

    def forget(self, who: str) -> Person:
        return self.memory.forget(who)

    @property
    def learning(self) -> bool:
        """Set it false to freeze learning on every stream."""
        return self._teacher.learning

    @learning.setter
    def learning(self, on: bool) -> None:
        self._teacher.learning = on

    def health(self) -> Health:
        people = [person for person in self.memory.mirror.people.values() if person.id != DISTRACTORS]
        counts = len(people), sum(person.views for person in people)
        return Health(self.engine.name, self._fallback, self._teacher.frozen, *counts, self.memory.database.error)

    def _housekeep(self) -> None:
        self._recognizer.purge()
        self.memory.mirror.sync()
        self._enforce_retention()

    def close(self) -> None:
        self._recognizer.close_all()
        self._worker.close()
        self.memory.database.close()

    def __enter__(self) -> FaceMemory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
