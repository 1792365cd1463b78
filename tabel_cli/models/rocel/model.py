"""The row encoder, the column encoder and the network that fuses them."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from tabel_cli.models.neural.encoder import Encoder, Tokens
from tabel_cli.models.options import Training
from tabel_cli.models.rocel.fspool import FSPool
from tabel_cli.models.rocel.serialise import Mention, Serialiser

_POOLED_AT_ONCE = 4096  # set members, padding included


def padded(vectors: Tensor, sizes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Consecutive runs of `vectors` as FSPool takes them."""
    return pad_sequence(list(vectors.split(list(sizes))), batch_first=True), torch.tensor(sizes, device=vectors.device)


def pool_runs(pool: FSPool, vectors: Tensor, sizes: Sequence[int]) -> Tensor:
    """A few runs at a time, so that one long column does not pad all the others."""
    pooled, first, start, longest = [], 0, 0, 0
    for at, size in enumerate([*sizes, _POOLED_AT_ONCE + 1]):
        if at > first and max(longest, size) * (at + 1 - first) > _POOLED_AT_ONCE:
            end = start + sum(sizes[first:at])
            pooled.append(pool(*padded(vectors[start:end], sizes[first:at]))[0])
            first, start, longest = at, end, 0
        longest = max(longest, size)
    return torch.cat(pooled)


class RoCEL(nn.Module):
    def __init__(self, options: Training, entity_width: int, saved: Path | None = None) -> None:
        super().__init__()
        self.options = options
        self.encoder = Encoder(saved or options.encoder or "", "cls", weights=not saved)
        width = self.encoder.width
        self.column_pool = FSPool(width)
        self.row_pool = FSPool(width) if options.row_encoder == "set" else None
        # The MLP starts as the row vector itself, which a pretrained encoder already places near its entity.
        self.direct = nn.Linear(width, entity_width, bias=False)
        self.mixed = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, entity_width))
        if width == entity_width:
            nn.init.eye_(self.direct.weight)
        for parameter in self.mixed[-1].parameters():
            nn.init.zeros_(parameter)
        if self.row_pool:
            nn.init.ones_(self.row_pool.weight)

    @property
    def pools_columns(self) -> bool:
        return self.options.column_encoder == "set" and "column" not in self.options.without

    def _encode(self, sequences: list[Tokens]) -> Tensor:
        if torch.is_grad_enabled():
            return self.encoder(sequences)
        return self.encoder.encode(sequences).to(self.encoder.device)

    def rows(self, serialiser: Serialiser, mentions: Sequence[Mention]) -> Tensor:
        sequences = list(map(serialiser.row, mentions))
        vectors = self._encode([one for own in sequences for one in own])
        if self.row_pool is None:
            return vectors
        sizes = list(map(len, sequences))
        return pool_runs(self.row_pool, vectors, sizes) / torch.tensor(sizes, device=vectors.device)[:, None]

    def forward(self, serialiser: Serialiser, columns: Sequence[Sequence[Mention]]) -> Tensor:
        """(mentions, entity width), column after column."""
        mentions, sizes = [one for column in columns for one in column], list(map(len, columns))
        rows = self.rows(serialiser, mentions)
        if self.pools_columns:
            pooled = normalised(pool_runs(self.column_pool, rows, sizes))
            context = pooled.repeat_interleave(torch.tensor(sizes, device=rows.device), dim=0)
        elif "column" in self.options.without:
            context = torch.zeros_like(rows)
        else:
            context = self._encode(list(map(serialiser.column, mentions)))
        return self.direct(rows) + self.mixed(torch.cat([rows, context], dim=1))


def normalised(pooled: Tensor) -> Tensor:
    """FSPool is a sum. Without this, a column longer than any in training would drown its rows."""
    return nn.functional.layer_norm(pooled, pooled.shape[-1:])
