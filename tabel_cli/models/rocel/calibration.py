"""From dot products to probabilities. The paper has no NIL, so the chance that any is right is fitted apart."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabel_cli.kernels import Array, Lists

_START = (1.0, 1.0, 0.0, 0.0, 0.0, 0.0)


class Evidence(NamedTuple):
    candidates: Lists
    dots: Array
    cosines: Array
    cell_scores: Array  # all 1 where they are not used


def _probabilities(weights: Tensor, found: Evidence) -> tuple[Tensor, Tensor]:
    """Each candidate's, and for each mention that of any being right."""
    lists = found.candidates
    owners, count = torch.from_numpy(lists.owners), len(lists.lengths)
    dots, cosines, cell_scores = (torch.tensor(one, dtype=torch.float64) for one in found[1:])

    def by_mention(values: Tensor, how: str) -> Tensor:
        return torch.zeros(count, dtype=torch.float64).scatter_reduce(0, owners, values, how, include_self=False)

    logits = weights[0].abs() * dots + weights[1] * (cell_scores + 1e-4).log()
    odds = (logits - by_mention(logits.detach(), "amax")[owners]).exp()
    shares = odds / by_mention(odds, "sum")[owners]
    signs = [by_mention(shares * cosines, "sum"), by_mention(shares, "amax"), by_mention(shares * cell_scores, "sum")]
    any_right = (weights[2] + weights[3] * 10 * signs[0] + weights[4] * signs[1] + weights[5] * signs[2]).sigmoid()
    return shares * any_right[owners], any_right


@dataclass
class Calibration:
    weights: list[float]

    def scores(self, found: Evidence) -> Array:
        return _probabilities(torch.tensor(self.weights, dtype=torch.float64), found)[0].numpy().astype(np.float32)

    @staticmethod
    def fit(found: Evidence, right: Array) -> "Calibration":
        start = torch.tensor(_START, dtype=torch.float64)
        weights = start.clone().requires_grad_()
        optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")
        lists = found.candidates
        is_nil = torch.from_numpy(~lists.reduce(np.logical_or, right) & (lists.lengths > 0))

        def loss() -> Tensor:
            optimizer.zero_grad()
            each, any_right = _probabilities(weights, found)
            surprise = -(each[torch.from_numpy(right)] + 1e-9).log().sum() - (1 - any_right[is_nil] + 1e-9).log().sum()
            total = surprise + 0.05 * (weights - start).square().sum()
            total.backward()
            return total

        optimizer.step(loss)
        return Calibration(weights.tolist())
