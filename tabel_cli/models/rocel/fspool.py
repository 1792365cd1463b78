"""FSPool and its inverse (Zhang et al. 2020): sort each feature over the set, and weigh it by its relative rank."""

import torch
from torch import Tensor, nn


class RankWeights(nn.Module):
    """For each feature, a piecewise-linear function of the relative rank."""

    def __init__(self, width: int, pieces: int = 20) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(width, pieces + 1))

    def at_ranks(self, sizes: Tensor, longest: int) -> Tensor:
        """(sets, longest, width), zero past each set's size."""
        ranks, pieces = torch.arange(longest, device=sizes.device), self.weight.shape[1] - 1
        place = pieces * (ranks / (sizes[:, None] - 1).clamp(min=1)).clamp(max=1)
        low = place.long()
        share, knots = (place - low)[..., None], self.weight.T.float()
        pick = nn.functional.embedding
        weights = (1 - share) * pick(low, knots) + share * pick((low + 1).clamp(max=pieces), knots)
        return weights * (ranks < sizes[:, None])[..., None]


class FSPool(RankWeights):
    def forward(self, sets: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """From (sets, longest, width), padded in any way, to (sets, width) and each feature's order."""
        real = (torch.arange(sets.shape[1], device=sets.device) < sizes[:, None])[..., None]
        # In float32: the sum over a long column overflows half precision.
        ordered, order = sets.float().masked_fill(~real, -torch.inf).sort(dim=1, descending=True, stable=True)
        return (ordered.masked_fill(~real, 0) * self.at_ranks(sizes, sets.shape[1])).sum(1), order


class FSUnpool(RankWeights):
    def forward(self, pooled: Tensor, sizes: Tensor, order: Tensor) -> Tensor:
        """Back to (sets, longest, width), with the elements in the order that they were pooled in."""
        by_rank = self.at_ranks(sizes, order.shape[1]) * pooled[:, None]
        return torch.zeros_like(by_rank).scatter(1, order, by_rank)
