"""Reads a network in ncnn's format into OpenVINO. It knows the layers that MiniFASNet has."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np

from face_memory.inference import ops
from face_memory.vision.face import Array

_FLOAT16 = 0x01306B47  # the tag before weights that are stored in half precision


class _Weights:
    """The .bin file: each layer's numbers, in the order of the layers."""

    def __init__(self, path: Path) -> None:
        self._file = io.BytesIO(path.read_bytes())

    def channels(self, count: int) -> Array:
        """One number a channel."""
        return np.frombuffer(self._file.read(4 * count), "<f4").reshape(1, count, 1, 1).astype(np.float32)

    def kernel(self, count: int) -> Array:
        if int.from_bytes(self._file.read(4), "little") == _FLOAT16:
            return np.frombuffer(self._file.read(2 * (count + count % 2)), "<f2")[:count].astype(np.float32)
        return self.channels(count).ravel()


def read_ncnn(param: Path, weights: Path, image: Any) -> Any:
    """The network's last node, where the node `image` is its input. Every blob is kept as (1, C, H, W)."""
    numbers, node = _Weights(weights), image
    blobs: dict[str, Any] = {}
    for line in param.read_text().splitlines()[2:]:
        kind, _, inputs, outputs, *rest = line.split()
        first, last = int(inputs), int(inputs) + int(outputs)
        options = {int(key): int(value) for key, value in (each.split("=") for each in rest[last:])}
        node = _layer(kind, [blobs[name] for name in rest[:first]] or [image], options, numbers)
        blobs.update(dict.fromkeys(rest[first:last], node))
    return node


def _layer(kind: str, inputs: list[Any], options: dict[int, int], weights: _Weights) -> Any:
    x, count = inputs[0], options.get(0, 0)
    match kind:
        case "Input" | "Split" | "Dropout" | "Flatten":  # what is flattened is 1x1 already
            return x
        case "Convolution" | "ConvolutionDepthWise":
            side, stride, pad, groups = options[1], [options[3]] * 2, [options[4]] * 2, options.get(7, 1)
            kernel = weights.kernel(options[6]).reshape(groups, count // groups, -1, side, side)
            if groups == 1:
                return ops.convolution(x, kernel[0], stride, pad, pad, [1, 1])
            return ops.group_convolution(x, kernel, stride, pad, pad, [1, 1])
        case "InnerProduct":
            kernel = weights.kernel(options[2]).reshape(count, -1, 1, 1)
            return ops.convolution(x, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        case "BatchNorm":
            slope, mean, variance, bias = (weights.channels(count) for _ in range(4))
            gain = slope / np.sqrt(variance)
            return ops.add(ops.multiply(x, gain), bias - gain * mean)
        case "Scale" if len(inputs) == 2:
            return ops.multiply(*inputs)
        case "Scale":
            return ops.add(ops.multiply(x, weights.channels(count)), weights.channels(count))
        case "PReLU":
            return ops.prelu(x, weights.channels(count))
        case "ReLU":
            return ops.relu(x)
        case "Sigmoid":
            return ops.sigmoid(x)
        case "Eltwise":
            return ops.add(*inputs)
        case "Pooling":  # always the mean of the whole map
            return ops.reduce_mean(x, [2, 3], True)
        case "Softmax":
            return ops.softmax(x, 1)
    raise ValueError(f"the ncnn layer {kind} is not supported")
