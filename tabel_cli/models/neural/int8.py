"""Linear layers in 8-bit integers, for prediction on a CPU.

Each token has its own scale, so its result does not depend on its batch, and one token's outliers harm no other.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tabel_cli.kernels import Array, kernel


def has_fast_int8(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_vnni_supported()


@kernel
def _quantise(values: Array, out: Array, scales: Array) -> None:
    for token in range(len(values)):
        # The bits of positive floats sort as the floats do, and a maximum of integers is vectorised.
        bits, top = values[token].view(np.int32), np.int32(1 << 23)
        for axis in range(len(bits)):
            top = max(top, np.int32(bits[axis] & np.int32(0x7FFFFFFF)))
        scales[token] = max(np.int32(top).view(np.float32), np.float32(1e-20)) / np.float32(127)
        inverse = np.float32(1) / scales[token]
        for axis in range(len(bits)):
            out[token, axis] = np.int32(np.rint(values[token, axis] * inverse))


@kernel
def _rescale(sums: Array, token_scales: Array, scales: Array, bias: Array) -> None:
    """Turn the sums into the bits of floats, in place."""
    for token in range(len(sums)):
        row, scale = sums[token], token_scales[token]
        for axis in range(len(row)):
            row[axis] = np.float32(np.float32(row[axis]) * scale * scales[axis] + bias[axis]).view(np.int32)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        scales = weight.abs().amax(dim=1).clamp(1e-20) / 127
        self.weight, self.scales = (weight / scales[:, None]).round().to(torch.int8), scales.numpy()
        self.bias = np.zeros_like(self.scales) if linear.bias is None else linear.bias.detach().numpy()

    def forward(self, inputs: Tensor) -> Tensor:
        values = inputs.reshape(-1, inputs.shape[-1]).contiguous()
        rounded, token_scales = torch.empty(values.shape, dtype=torch.int8), np.empty(len(values), np.float32)
        _quantise(values.numpy(), rounded.numpy(), token_scales)
        sums = torch._int_mm(rounded, self.weight.T)
        _rescale(sums.numpy(), token_scales, self.scales, self.bias)
        return sums.view(torch.float32).view(*inputs.shape[:-1], -1)


def quantise(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, Int8Linear(child))
        else:
            quantise(child)
