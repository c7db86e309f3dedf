"""Runs one node as a process."""

from __future__ import annotations

import importlib
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from face_memory.errors import FaceMemoryError

WRONG_PARAMETER = 2  # the exit code; the launch files do not respawn after it
_STOP = {signal.SIGINT, signal.SIGTERM}


def run(module: str, name: str) -> NoReturn:
    """Exits 0 on SIGINT or SIGTERM, 2 for a wrong parameter, and 1 if the node cannot start."""
    # Blocked before any library starts a thread, so that a signal interrupts nothing, and only sigwait sees it.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool spins as it starts; `threads` raises it again

    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = getattr(importlib.import_module(module), name)()
    except FaceMemoryError as error:
        rclpy.logging.get_logger(os.path.basename(sys.argv[0])).fatal(str(error))
        sys.exit(WRONG_PARAMETER)

    executor, stopping, failed = SingleThreadedExecutor(), threading.Event(), threading.Event()
    executor.add_node(node)
    thread = threading.Thread(target=_serve, args=(node, executor, stopping, failed), daemon=True)
    thread.start()
    signal.sigwait(_STOP)

    stopping.set()
    executor.create_task(lambda: None)  # spin_once returns only when it has run something
    thread.join(1.0)
    if not thread.is_alive():  # otherwise it is still starting, perhaps in a download, and has nothing to save
        node.release()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
    sys.stdout.flush()
    os._exit(1 if failed.is_set() else 0)  # a service call that still waits for a face must not hold us


def _serve(node: Any, executor: Any, stopping: threading.Event, failed: threading.Event) -> None:
    if not node.autostart():
        failed.set()
        os.kill(os.getpid(), signal.SIGTERM)
        return
    while not stopping.is_set():
        with node.reporting():
            executor.spin_once()
