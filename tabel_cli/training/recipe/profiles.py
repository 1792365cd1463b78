"""Fit the two linear maps of `tabel_cli.kb.profiles` to what the spelling of names leaves undecided."""

from copy import copy
from typing import Any

import numpy as np
import torch
from torch import nn

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.index import Index
from tabel_cli.kb.profiles import LOGIT, Profiler
from tabel_cli.kernels import Array, Lists, frozen
from tabel_cli.models.builtin.ranker import cell_inputs, score
from tabel_cli.models.builtin.training import fit_network, mention_weights
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.retrieval import lexical
from tabel_cli.retrieval.interleave import interleave
from tabel_cli.retrieval.queries import queries_of, surroundings

WIDTH, EPOCHS, BATCH = 32, 5, 256
CLOSE, FAR = 16, 16  # candidates for each mention: the best spelt, and others at random
TEMPER = 0.6  # of the spelling's log-odds, so that far candidates teach something too
_FEWEST_STEPS = 20
INPUT = 3 / UNIT
_WITHOUT_PROFILES = lexical.Weights(profile=0, rough_profile=0)


class Profiling:
    def __init__(self, labelled: LabelledShard) -> None:
        self.index, self.weights = labelled.index, mention_weights(labelled)
        queries = labelled.shard.derive(queries_of, self.index)
        found = lexical.candidates(queries, self.index, 100, labelled.has_label, _WITHOUT_PROFILES)
        candidates, features = cell_inputs(labelled.shard, labelled.index, found.where(found.ranks < 50))
        network = fit_network("cell", [labelled], [(candidates, features)])
        scored = score(
            network, *cell_inputs(labelled.shard, labelled.index, interleave([found, labelled.answers], 101))
        ).ranked()
        lists = scored.candidates
        nil = (1 - lists.reduce(np.add, scored.scores)).clip(1e-5)
        logits, right = TEMPER * np.log(scored.scores.clip(1e-9) / nil[lists.owners]), labelled.is_right(lists)
        kept = right | (lists.ranks < CLOSE) | (np.random.default_rng(0).random(len(right)) < FAR / 84)
        self.lists, self.logits, self.right = lists.where(kept), logits[kept], right[kept]
        self.cells = np.stack(surroundings(queries), axis=1)

    def fit(self, among: Array) -> Profiler:
        """A profiler from the mentions that `among` marks."""
        torch.manual_seed(0)
        kb, random = self.index.entities, np.random.default_rng(0)
        maps = nn.ModuleDict({"cell": nn.Linear(self.cells[0].size, WIDTH), "entity": nn.Linear(2 * 128, WIDTH)})
        for parameter in maps["cell"].parameters():
            nn.init.zeros_(parameter)
        # A name that fills a column is sampled as seldom as its weight says.
        chances = self.weights * among * (self.lists.lengths > 0)
        steps = max(EPOCHS * int(among.sum()) // 2 // BATCH, _FEWEST_STEPS)
        batches = random.choice(len(chances), (steps, BATCH), p=chances / chances.sum())
        optimizer = torch.optim.AdamW(maps.parameters(), weight_decay=0.5)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=len(batches))
        for batch in batches:
            pairs = self.lists.places(batch)
            entities, owners = self.lists.items[pairs.items], torch.from_numpy(pairs.owners)
            shown = random.random((BATCH, self.cells.shape[1], 1)) > 0.15  # headers and titles may be missing
            cells = nn.functional.dropout(torch.from_numpy(self.cells[batch] * shown).flatten(1) * INPUT, 0.2)
            theirs = torch.from_numpy(np.hstack([kb.description_vectors[entities], kb.name_vectors[entities]])) * INPUT
            logits = (maps["cell"](cells)[owners] * maps["entity"](theirs)).sum(1)
            odds = (logits + torch.from_numpy(self.logits[pairs.items])).clamp(max=40).exp()
            right = Lists(pairs.starts, self.right[pairs.items])
            is_nil = torch.from_numpy(~right.reduce(np.logical_or, right.items)).float()
            wanted = is_nil.index_add(0, owners, odds * torch.from_numpy(right.items))
            optimizer.zero_grad()
            (torch.ones(BATCH).index_add(0, owners, odds).log() - (wanted + 1e-12).log()).mean().backward()
            optimizer.step()
            schedule.step()
        return self._quantised(maps, cells, theirs)

    @staticmethod
    @torch.no_grad()
    def _quantised(maps: Any, cells: torch.Tensor, entities: torch.Tensor) -> Profiler:
        """Both sides get the same spread, and their dot product counts in `LOGIT`s."""
        balance = (maps["entity"](entities).square().mean() / maps["cell"](cells).square().mean()) ** 0.25
        tensors: dict[str, torch.Tensor] = {}
        for side, factor in (("cell", balance), ("entity", 1 / balance)):
            weight, bias = (factor * LOGIT**0.5 * one for one in (maps[side].weight.T * INPUT, maps[side].bias))
            scale = weight.abs().amax(0) / 127
            tensors |= {
                f"{side}.weight": (weight / scale).round().to(torch.int8),
                f"{side}.scale": scale,
                f"{side}.bias": bias,
            }
        return Profiler({name: tensor.contiguous().numpy() for name, tensor in tensors.items()})


def with_profiler(index: Index, profiler: Profiler) -> Index:
    """The index as if it had been built with this profiler."""
    kb, index = index.entities, copy(index)
    spans = (slice(at, at + 100_000) for at in range(0, len(index), 100_000))
    profiles = np.concatenate(
        [profiler.of_entities(kb.description_vectors[span], kb.name_vectors[span]) for span in spans]
    )
    index.profiler, index.entities = profiler, kb._replace(profiles=frozen(profiles, np.int8))
    return index
