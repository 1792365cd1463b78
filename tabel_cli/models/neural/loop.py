"""The one training loop. A step's batch and dropout follow from the seed and the step's number, so a run that resumes
from a checkpoint goes on exactly as an unbroken one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic
from tabel_cli.models.neural.encoder import gpu_room, mixed_precision
from tabel_cli.progress import log, track

CHECKPOINT_SECONDS = 120.0
_BUCKET = 50  # batches whose examples are sorted by length together
_STATE = "the optimiser's state, which is twice the model's size"
Loss = Callable[[Sequence[int]], Tensor]  # the mean loss of these examples


@dataclass(frozen=True)
class Plan:
    name: str
    epochs: int
    batch_size: int
    rate: float
    seed: int
    weight_decay: float = 0.0
    validate_every: int = 300


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    run: str  # a fingerprint of the data and the settings; another run's checkpoint is not used


def _batches(lengths: Sequence[int], sizes: Sequence[int], plan: Plan) -> list[list[int]]:
    random, batches = np.random.default_rng(plan.seed), []
    for _ in range(plan.epochs):
        order, epoch, room = random.permutation(len(lengths)).tolist(), list[list[int]](), 0
        for first in range(0, len(order), _BUCKET * plan.batch_size):
            for example in sorted(order[first : first + _BUCKET * plan.batch_size], key=lengths.__getitem__):
                if room <= 0:
                    epoch.append([])
                    room = plan.batch_size
                epoch[-1].append(example)
                room -= sizes[example]
        batches += [epoch[at] for at in random.permutation(len(epoch))]
    return batches


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.detach().cpu().clone().contiguous() for name, tensor in module.state_dict().items()}


def train(
    module: nn.Module,
    loss: Loss,
    lengths: Sequence[int],
    plan: Plan,
    checkpoints: Checkpoints,
    validation_loss: Callable[[], float] | None = None,
    sizes: Sequence[int] | None = None,
) -> None:
    """AdamW, with a linear warm-up over a tenth of the steps and a linear decay.

    Each example has a length, for bucketing, and counts for its size in a batch. With `validation_loss`, the module
    ends with the weights that had the lowest.
    """
    parameters = [one for one in module.parameters() if one.requires_grad]
    optimizer = torch.optim.AdamW(parameters, plan.rate, weight_decay=plan.weight_decay, fused=True)
    batches = _batches(lengths, sizes or [1] * len(lengths), plan)
    path = checkpoints.folder / f"{plan.name}.checkpoint"
    with gpu_room(_STATE):
        done, lowest, best = _resume(path, checkpoints.run, module, optimizer)
    saved, pieces = time.monotonic(), 1
    with track(plan.name, len(batches) - done, "steps") as advance:
        for step in range(done + 1, len(batches) + 1):
            module.train()
            warm = max(len(batches) // 10, 1)
            optimizer.param_groups[0]["lr"] = plan.rate * min(
                step / warm, (len(batches) + 1 - step) / (len(batches) + 1 - warm)
            )
            torch.manual_seed(plan.seed + step)
            pieces = _gradients(loss, batches[step - 1], pieces, optimizer, parameters[0].device)
            with gpu_room(_STATE):  # by now, nothing of the batch is left on it
                optimizer.step()
            is_last = step == len(batches)
            if validation_loss and (is_last or step % plan.validate_every == 0):
                module.eval()
                with (
                    torch.no_grad(),
                    mixed_precision(parameters[0].device),
                    gpu_room("validation", "lower --max-tokens"),
                ):
                    found = validation_loss()
                log.info(f"{plan.name}: validation loss {found:.4f} at step {step} of {len(batches)}")
                if found < lowest:
                    lowest, best = found, weights_of(module)
            if is_last or time.monotonic() - saved >= CHECKPOINT_SECONDS:
                _save(
                    path, {"run": checkpoints.run, "step": str(step), "lowest": repr(lowest)}, module, optimizer, best
                )
                saved = time.monotonic()
            advance(1)
    if best:
        module.load_state_dict(best)
    module.eval()


def _gradients(
    loss: Loss, batch: list[int], pieces: int, optimizer: torch.optim.Optimizer, device: torch.device
) -> int:
    """Returns the number of pieces in which a batch fits the device."""
    while True:
        optimizer.zero_grad()
        try:
            for piece in np.array_split(batch, min(pieces, len(batch))):
                with mixed_precision(device):
                    value = loss(piece.tolist()) * (len(piece) / len(batch))
                value.backward()
        except torch.OutOfMemoryError:
            if pieces >= len(batch):
                raise TabelError(
                    "the GPU has no room for one example; lower --max-tokens, or use --device cpu"
                ) from None
            pieces *= 2
            log.info(f"the GPU ran out of memory, so each batch now goes in {pieces} pieces")
        else:
            return pieces


def _save(
    path: Path, notes: dict[str, str], module: nn.Module, optimizer: torch.optim.Optimizer, best: dict[str, Tensor]
) -> None:
    tensors = {
        f"{part}/{name}": one
        for part, own in (("now", weights_of(module)), ("best", best))
        for name, one in own.items()
    }
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": tensor.cpu() for name, tensor in state.items()}
    with atomic(path) as partial:
        partial.write_bytes(save(tensors, notes))


def _resume(
    path: Path, run: str, module: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[int, float, dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata()
    except (FileNotFoundError, SafetensorError):
        notes = {}
    if notes.get("run") != run:
        return 0, float("inf"), {}
    parts: dict[str, dict[str, Tensor]] = {"best": {}}
    for key, tensor in load_file(path).items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = tensor
    module.load_state_dict(parts.pop("now"))
    best = parts.pop("best")
    optimizer.load_state_dict(
        optimizer.state_dict() | {"state": {int(number): state for number, state in parts.items()}}
    )
    log.info(f"{path.stem}: going on from step {notes['step']}")
    return int(notes["step"]), float(notes["lowest"]), best
