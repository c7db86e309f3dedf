"""How many threads the arithmetic may use."""

import cv2
from threadpoolctl import threadpool_limits


def limit_threads(threads: int) -> None:
    """Applies to the whole process. Our arrays are small, so idle pool threads would only spin."""
    cv2.setNumThreads(threads)
    threadpool_limits(threads)
