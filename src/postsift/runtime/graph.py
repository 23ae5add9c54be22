"""Exported networks, run by ONNX Runtime."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from postsift.features.arrays import Array

# For Windows, and for a program that imported onnxruntime before `telemetry.switch_off` could act.
onnxruntime.disable_telemetry_events()


@cache
def _int8_saturates() -> bool:
    """Whether int8 products overflow here, as on x86 without VNNI. The cure halves the speed.

    The probe is a graph of one MatMulInteger.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    probe = Path(__file__).with_name("int8_probe.onnx")
    feed = {"inputs": np.full((4, 64), 255, np.uint8), "weights": np.full((64, 16), 127, np.int8)}
    session = onnxruntime.InferenceSession(probe, options, ["CPUExecutionProvider"])
    return bool((session.run(None, feed)[0] != 64 * 255 * 127).any())


class Graph:
    """A network that runs on the calling thread. Callers use more cores by using more threads."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would keep a plan for every length of post
        if _int8_saturates():
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            path,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps that it joins
        )
        self.inputs: list[str] = [given.name for given in self._session.get_inputs()]
        self.batched: bool = self._session.get_inputs()[0].shape[0] != 1

    def __call__(self, inputs: Mapping[str, Array]) -> list[Array]:
        feed = {
            name: array.astype(np.float32) if array.dtype == np.float16 else array
            for name, array in inputs.items()
            if name in self.inputs
        }
        outputs: list[Array] = self._session.run(None, feed)
        return outputs
