"""How many threads the arithmetic may use."""

from contextlib import suppress

import cv2


def limit_threads(threads: int) -> None:
    """Applies to the whole process. Our arrays are small, so idle pool threads would only spin."""
    cv2.setNumThreads(threads)
    with suppress(ImportError):  # rosdep has no key for it. The ROS executables start NumPy with one thread
        from threadpoolctl import threadpool_limits

        threadpool_limits(threads)
