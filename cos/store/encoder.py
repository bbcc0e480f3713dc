"""Text to vectors, with a local ONNX model. It needs the extra `semantic`."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from cos.model import CosError

Vectors = NDArray[np.float32]
# Fastest first.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256


def fetch(model: str) -> str:
    """The model's folder. This is the only place where cos downloads anything."""
    if os.path.isabs(model):
        return model
    import huggingface_hub

    failure: Exception | None = None
    for weights in WEIGHTS:
        try:
            huggingface_hub.hf_hub_download(model, weights)
            return os.path.dirname(huggingface_hub.hf_hub_download(model, "tokenizer.json"))
        # The hub's client raises many kinds, its HTTP library's among them.
        except Exception as error:
            failure = failure or error
    why = str(failure).strip().partition("\n")[0]
    raise CosError(
        f"cannot fetch the model {model}: {why}",
        "check the network, or set route.model to a folder",
    )


class Encoder:
    def __init__(self, folder: str) -> None:
        paths = [os.path.join(folder, name) for name in WEIGHTS]
        weights = next(filter(os.path.isfile, paths), None)
        options = onnxruntime.SessionOptions()
        # One text on each core is faster than all cores on one text.
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a class for its errors.
            raise CosError(
                f"{folder} holds no usable model: {error}",
                f"it needs tokenizer.json and {WEIGHTS[-1]}",
            ) from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._inputs = [one.name for one in self._session.get_inputs()]
        self.pool = ThreadPoolExecutor(os.cpu_count())

    def vector(self, text: str) -> Vectors:
        """The mean over the tokens, at length 1."""
        ids = list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids)
        if len(ids) > _MOST_TOKENS:
            ids = ids[: _MOST_TOKENS - 1] + ids[-1:]  # The last token marks the end.
        given = np.array([ids], np.int64)
        feed = {
            "input_ids": given,
            "attention_mask": np.ones_like(given),
            "token_type_ids": np.zeros_like(given),
        }
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim > 1:  # Some models take the mean themselves.
            output = output.mean(axis=0)
        return unit(output)


def unit(vector: Vectors) -> Vectors:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
