"""Runs the networks on OpenVINO, which measured quickest for SFace (docs/speed.md)."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.vision.face import Array

# Importing OpenVINO imports its model converter, which reports home. OpenVINO does without it if it is absent.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
from openvino.frontend.onnx import ConversionExtension  # noqa: E402
from openvino.preprocess import PrePostProcessor  # noqa: E402

__all__ = ["Network", "ops"]

KEPT_KERNELS = 200  # a few input shapes' worth. OpenVINO would keep 5,000, which photos of mixed sizes fill with 600 MB


def _dequantize(node: Any) -> Any:
    """SFace's block-wise DequantizeLinear. No OpenVINO for Python 3.10, which Humble has, can read it unaided."""
    values, scale, zero = (ops.convert(node.get_input(i), "f32") for i in range(3))
    blocks = ops.reshape(values, [-1, node.get_attribute("block_size")], False)
    scale, zero = (ops.reshape(each, [-1, 1], False) for each in (scale, zero))
    return ops.reshape(ops.multiply(ops.subtract(blocks, zero), scale), ops.shape_of(values), False).outputs()


class Network:
    """A model that takes one uint8 image and gives one array. Safe to call from any thread."""

    def __init__(
        self,
        source: Path | Callable[[Any], Any],
        threads: int,
        side: int = -1,
        join: Callable[[Any], Any] | None = None,
        full_precision: bool = False,
    ) -> None:
        """`source` is an ONNX file, or builds the graph on an input node. `side` fixes a square input, which is
        quicker. `join` makes one graph node of a file's several outputs.

        It is compiled on first use, so that listing or renaming people never pays for it.
        """
        self._source, self._side, self._join = source, side, join
        self._config = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        if side < 0:
            self._config["CPU_RUNTIME_CACHE_CAPACITY"] = KEPT_KERNELS
        self._precision = {"INFERENCE_PRECISION_HINT": "f32"} if full_precision else {}
        self._lock = threading.Lock()

    def _read(self, core: Any) -> Any:
        if callable(self._source):
            image = ops.parameter([1, 3, self._side, self._side], np.float32)
            return ov.Model([self._source(image).output(0)], [image])
        core.add_extension(ConversionExtension("DequantizeLinear", _dequantize))
        model = core.read_model(self._source.read_bytes())
        output = self._join(model).output(0) if self._join else model.output().node.input_value(0)
        return ov.Model([output], model.get_parameters()[:1])  # SFace also lists its weights as inputs, unused

    @cached_property
    def _compiled(self) -> tuple[Any, Any, Any]:
        core = ov.Core()
        model = self._read(core)
        model.reshape([1, 3, self._side, self._side])
        steps = PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        request = core.compile_model(steps.build(), "CPU", {**self._config, **self._precision}).create_infer_request()
        del model, steps
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc would keep what compiling has freed
            trim(0)
        return request, request.get_input_tensor(), request.get_output_tensor()

    def compile(self) -> None:
        with self._lock:
            _ = self._compiled

    def __call__(self, image: Array) -> Array:
        with self._lock:
            request, source, result = self._compiled
            source.shape = [1, *image.shape]
            source.data[0] = image
            request.infer(share_outputs=True)
            return result.data[0].copy()
