"""What the nodes share: parameters, the lifecycle, the thread that handles frames, logging and diagnostics."""

from __future__ import annotations

import logging
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import Field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from face_memory.errors import FaceMemoryError
from face_memory.ros.parameters import LIVE, NodeSettings, limits_of, parameters_of

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Diagnosis = tuple[bytes, str, dict[str, Any]]
PATIENCE = 0.1  # seconds that one step may wait for a message
_REPEAT_AFTER = 30.0
_DELIVERY = 3.5  # seconds: Fast DDS asks for acknowledgements every 3 s, and launch sends SIGTERM after 5


class WorkerNode(LifecycleNode):
    """While active, a thread of its own calls `step` again and again, and `diagnose` once a second.

    The executor is left with the services, so neither they nor the frames wait for the other.
    """

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self.stopping = threading.Event()
        self.configuring = False
        self.failure: Exception | None = None  # of the last transition that failed
        self._worker: threading.Thread | None = None
        self._is_open = False
        self._said: dict[str, float] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._declare(parameters_of(executable))
        self._refuse_impossible_transitions()
        logging.getLogger("face_memory").addHandler(_ToRosLog(self.get_logger()))

    def open(self) -> None:
        """Configure."""

    def close(self) -> None:
        """Undo `open`, even one that failed half way."""

    def begin(self) -> None:
        """Activate."""

    def end(self) -> None:
        """Undo `begin`. The thread has stopped."""

    def step(self) -> None:
        raise NotImplementedError

    def diagnose(self) -> Diagnosis:
        raise NotImplementedError

    def settings_changed(self) -> None:
        """A parameter has been set while the node is configured."""

    @property
    def active(self) -> bool:
        return self._worker is not None and not self.stopping.is_set()

    def autostart(self) -> bool:
        steps = (self.trigger_configure, self.trigger_activate) if self.settings.autostart else ()
        return all(step() == TransitionCallbackReturn.SUCCESS for step in steps)

    def release(self) -> None:
        """Back to unconfigured, from any state."""
        self._deactivate()
        if self._is_open:
            self._is_open = False
            self.close()

    def deliver(self) -> None:
        """Wait until the subscribers have the last LEFT. Once the process has ended, nothing can be sent again."""
        deadline = time.monotonic() + _DELIVERY
        for publisher in self.publishers:
            if publisher.topic_name in map(self.resolve_topic_name, ("events", "present")):
                publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))

    def destroy_node(self) -> None:
        """rclpy leaves the state machine, which would keep this node in the graph until its DDS lease runs out."""
        super().destroy_node()
        self._state_machine.destroy_when_not_in_use()

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        self._is_open = self.configuring = True
        result = self._attempt(self.open)
        self.configuring = False
        if result != TransitionCallbackReturn.SUCCESS:
            self.release()
        return result

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        return self._attempt(self._activate)

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        return self._attempt(self._deactivate)

    def on_cleanup(self, _: Any) -> TransitionCallbackReturn:
        return self._attempt(self.release)

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def complain(self, text: str, *, error: bool = True) -> None:
        """Log, unless the same was said lately. Texts that differ only in their numbers are the same."""
        now, key = time.monotonic(), re.sub(r"\d+", "", text)
        self._said = {each: when for each, when in self._said.copy().items() if now - when < _REPEAT_AFTER}
        if key not in self._said:
            self._said[key] = now
            if error:  # rclpy ties one severity to each line that logs
                self.get_logger().error(text)
            else:
                self.get_logger().warning(text)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """One bad message or request must not end the node."""
        try:
            yield
        except Exception as error:
            self.complain(_explain(error))

    def _attempt(self, action: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(_explain(error))
            self.failure = error
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _activate(self) -> None:
        self.begin()
        self.stopping.clear()
        self._worker = threading.Thread(target=self._work, name="frames", daemon=True)
        self._worker.start()

    def _deactivate(self) -> None:
        if self._worker is not None:
            self.stopping.set()
            self._worker.join()
            self._worker = None
            self.end()

    def _work(self) -> None:
        due = time.monotonic() + 1
        while not self.stopping.is_set():
            with self.reporting():
                if time.monotonic() >= due:
                    due = time.monotonic() + 1
                    self._publish_diagnostics(*self.diagnose())
                self.step()

    def _publish_diagnostics(self, level: bytes, text: str, values: dict[str, Any]) -> None:
        name = f"{self.get_namespace().rstrip('/')}/{self.get_name()}"
        status = DiagnosticStatus(level=level, name=name, message=text, hardware_id="face_memory")
        status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def _declare(self, parameters: list[Field[Any]]) -> None:
        # Types and bounds are checked by the settings, whose errors give the name and the bounds, and take 10 for 10.0.
        loose: list[Any] = [(each.name, each.default, ParameterDescriptor(dynamic_typing=True)) for each in parameters]
        self.settings = NodeSettings().changed({each.name: each.value for each in self.declare_parameters("", loose)})
        for each in parameters:
            self.set_descriptor(each.name, _describe(each))
        self._own_parameters = {each.name for each in parameters}
        self.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        values = {each.name: each.value for each in parameters if each.name in self._own_parameters}
        fixed = [name for name in values if self._is_open and name not in LIVE]
        if fixed:
            return SetParametersResult(successful=False, reason=f"{fixed[0]} can change only while unconfigured")
        try:
            self.settings = self.settings.changed(values)
        except FaceMemoryError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._is_open:
            self.settings_changed()
        return SetParametersResult(successful=True)

    def _refuse_impossible_transitions(self) -> None:
        """Asked by id for a transition that its state lacks, rclpy raises and never replies."""
        service = next(each for each in self.services if each.srv_type is ChangeState)
        change_state = service.callback

        def answer(request: Any, response: Any) -> Any:
            with self.reporting():
                change_state(request, response)
            return response

        service.callback = answer


def _describe(parameter: Field[Any]) -> ParameterDescriptor:
    description, limits = parameter.metadata["description"], limits_of(parameter)
    descriptor = ParameterDescriptor(description=description, additional_constraints=limits, dynamic_typing=True)
    if "bounds" in parameter.metadata:
        low, high = parameter.metadata["bounds"]
        if isinstance(parameter.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, FaceMemoryError) else "".join(traceback.format_exception(error))


class _ToRosLog(logging.Handler):
    """The core logs through `logging`; a robot reads /rosout."""

    def __init__(self, logger: Any) -> None:
        super().__init__(logging.WARNING)
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        else:
            self._logger.warning(self.format(record))
