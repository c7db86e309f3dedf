"""The libraries that evaluation needs and robots do not."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from face_memory.errors import Code, FaceMemoryError


def require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        message = f"this needs the `evaluate` extra: run `pip install scikit-learn matplotlib` ({error})"
        raise FaceMemoryError(Code.INVALID, message) from None
