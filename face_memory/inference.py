"""Runs the networks on OpenVINO, which measured quickest for SFace (docs/speed.md)."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from face_memory.vision.face import Array

# Importing OpenVINO imports its model converter, which reports home. OpenVINO does without it if it is absent.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
from openvino.preprocess import PrePostProcessor  # noqa: E402

__all__ = ["Network", "ops"]


class Network:
    """An ONNX model that takes one uint8 image and gives one array. Safe to call from any thread."""

    def __init__(
        self,
        path: Path,
        threads: int,
        side: int = -1,
        join: Callable[[Any], Any] | None = None,
        full_precision: bool = False,
    ) -> None:
        """`side` fixes a square input, which is quicker. `join` makes one graph node of a model's several outputs."""
        core = ov.Core()
        model = core.read_model(path.read_bytes())
        output = join(model).output(0) if join else model.output().node.input_value(0)
        model = ov.Model([output], model.get_parameters()[:1])  # SFace also lists its weights as inputs, unused
        model.reshape([1, 3, side, side])
        steps = PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        config: dict[str, Any] = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        if full_precision:
            config["INFERENCE_PRECISION_HINT"] = "f32"
        self._request = core.compile_model(steps.build(), "CPU", config).create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, image: Array) -> Array:
        with self._lock:
            return self._request.infer(image[None], share_inputs=True)[0][0]
