"""What kind of entity a cell calls for, learnt from linked tables.

One linear map turns an entity's vectors into its profile, and another turns a cell's surroundings into the profile
that they lead one to expect. Their dot product is high for a college team under `Opponent` in a football season.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tabel_cli.kernels import Array, frozen

FILE = "profiles.safetensors"
LOGIT = 256  # the dot product that stands for one unit of log-odds


class Profiler:
    def __init__(self, tensors: dict[str, Array]) -> None:
        self.tensors = tensors

    @staticmethod
    def load(folder: Path) -> "Profiler":
        return Profiler(load_file(folder / FILE))

    def _mapped(self, side: str, parts: list[Array]) -> Array:
        """Weights and inputs are small whole numbers, so the product is exact however it is blocked."""
        inputs, weight = np.hstack(parts), self.tensors[f"{side}.weight"].astype(np.float32)
        blocks = np.array_split(inputs, len(inputs) // 512 + 1)
        product = np.concatenate([block.astype(np.float32) @ weight for block in blocks])
        product = product * self.tensors[f"{side}.scale"] + self.tensors[f"{side}.bias"]
        return frozen(np.rint(product).clip(-127, 127), np.int8)

    def of_entities(self, facts: Array, names: Array) -> Array:
        return self._mapped("entity", [facts, names])

    def expected(self, surroundings: list[Array]) -> Array:
        return self._mapped("cell", surroundings)
