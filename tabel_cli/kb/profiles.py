"""What kind of entity a cell calls for, learnt from linked tables.

One linear map turns an entity's vectors into its profile, and another turns a cell's surroundings into the profile
that they lead one to expect. Their dot product is high for a college team under `Opponent` in a football season.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tabel_cli.kernels import Array, frozen
from tabel_cli.matrices import Affine

FILE = "profiles.safetensors"
LOGIT = 256  # the dot product that stands for one unit of log-odds
_BLOCK = 96  # rows, which stay in the cache


class Profiler:
    def __init__(self, tensors: dict[str, Array]) -> None:
        self.tensors = tensors
        weights = {side: tensors[f"{side}.weight"] for side in ("entity", "cell")}
        self._maps = {side: Affine(weight, np.zeros(weight.shape[1])) for side, weight in weights.items()}

    @staticmethod
    def load(folder: Path) -> "Profiler":
        return Profiler(load_file(folder / FILE))

    def _mapped(self, side: str, parts: list[Array]) -> Array:
        inputs = np.concatenate(parts, axis=1)
        product = np.concatenate(
            [self._maps[side](inputs[at : at + _BLOCK]) for at in range(0, len(inputs) or 1, _BLOCK)]
        )
        product = product * self.tensors[f"{side}.scale"] + self.tensors[f"{side}.bias"]
        return frozen(np.rint(product).clip(-127, 127), np.int8)

    def of_entities(self, descriptions: Array, names: Array) -> Array:
        return self._mapped("entity", [descriptions, names])

    def expected(self, surroundings: list[Array]) -> Array:
        return self._mapped("cell", surroundings)
