"""A transformer model's folder: its weights, and its encoder's shape and vocabulary, so that it needs no download."""

import tempfile
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save
from torch import nn

from tabel_cli.models.neural.encoder import Encoder, M, on_device
from tabel_cli.models.neural.loop import weights_of
from tabel_cli.models.saved import save_model

_WEIGHTS = "weights.safetensors"


def store(folder: Path, kind: str, description: dict[str, Any], module: nn.Module, encoder: Encoder) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        encoder.describe(Path(scratch))
        files = {file.name: file.read_bytes() for file in sorted(Path(scratch).iterdir())}
    save_model(folder, kind, description, files | {_WEIGHTS: save(weights_of(module))})


def restore(module: M, folder: Path, device: str) -> M:
    module.load_state_dict(load_file(folder / _WEIGHTS))
    for part in on_device(module, device).children():
        if isinstance(part, Encoder):
            part.for_prediction()
    return module.eval()
