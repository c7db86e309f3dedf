"""Runs one node as a process."""

from __future__ import annotations

import importlib
import os
import signal
import sqlite3
import sys
import threading
from typing import Any, NoReturn

from face_memory.errors import FaceMemoryError

# Exit codes. The launch files do not respawn after the first two, which a restart cannot cure.
CANNOT_START, WRONG_PARAMETER, TRY_AGAIN = 1, 2, os.EX_TEMPFAIL
_STOP = {signal.SIGINT, signal.SIGTERM}


def run(module: str, name: str) -> NoReturn:
    """Exits 0 on SIGINT or SIGTERM, and with one of the codes above if the node does not start."""
    # Blocked before any library starts a thread, so that a signal interrupts nothing, and only sigwait sees it.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool spins as it starts; `threads` raises it again

    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    node = _create(module, name)
    executor, stopping, failed = SingleThreadedExecutor(), threading.Event(), threading.Event()
    executor.add_node(node)
    thread = threading.Thread(target=_serve, args=(node, executor, stopping, failed), daemon=True)
    thread.start()
    signal.sigwait(_STOP)

    stopping.set()
    executor.create_task(lambda: None)  # spin_once returns only when it has run something
    while thread.is_alive() and not node.configuring:  # that may be a download, and there is nothing to save yet
        thread.join(0.1)
    if not thread.is_alive():
        node.release()
        node.deliver()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
    sys.stdout.flush()
    code = (TRY_AGAIN if may_pass(node.failure) else CANNOT_START) if failed.is_set() else 0
    os._exit(code)  # a service call that still waits for a face must not hold us


def may_pass(error: BaseException | None) -> bool:
    """Whether the network, a disk or another program's lock is behind it."""
    if error is None:
        return False
    return isinstance(error, (OSError, sqlite3.OperationalError)) or may_pass(error.__cause__)


def _create(module: str, name: str) -> Any:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    def give_up(code: int, text: str) -> NoReturn:
        rclpy.logging.get_logger(os.path.basename(sys.argv[0])).fatal(text)
        sys.exit(code)

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # such as a parameter file that is not YAML
        give_up(WRONG_PARAMETER, str(error))
    try:
        return getattr(importlib.import_module(module), name)()
    except ImportError as error:
        give_up(CANNOT_START, f"{error}. Run `rosdep install --from-paths src --ignore-src` in the workspace")
    except FaceMemoryError as error:
        give_up(WRONG_PARAMETER, str(error))
    except RuntimeError as error:  # DDS cannot start, as when its network interface is not up yet
        give_up(TRY_AGAIN, str(error))


def _serve(node: Any, executor: Any, stopping: threading.Event, failed: threading.Event) -> None:
    if not node.autostart():
        failed.set()
        os.kill(os.getpid(), signal.SIGTERM)
        return
    while not stopping.is_set():
        with node.reporting():
            executor.spin_once()
