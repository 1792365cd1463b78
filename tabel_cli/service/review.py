"""A review in progress: the workspace's cells in memory, kept in step with the history of decisions."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kernels import Array
from tabel_cli.output.details import answers_of, details_of, sheet_of
from tabel_cli.runner.decisions import DecisionStore
from tabel_cli.runner.explain import by_candidate, evidence
from tabel_cli.runner.pipeline import Pipeline
from tabel_cli.runner.review import WEIGHED, cells_to_review, queue
from tabel_cli.stages.decide import checked, located
from tabel_cli.stages.order import LAST
from tabel_cli.tables.decisions import UNDECIDED, Decision, Decisions, fitting_keys, narrowed
from tabel_cli.tables.shard import Shard

_PLACE = "the review page"
_AROUND = 12  # rows on each side of a cell
Answer = tuple[int, bool, str | None]  # a cell, whether it holds wherever the cell's text stands, and an id or NIL


def results_id(pipeline: Pipeline) -> str:
    """While it stays the same, so do the cells' numbers and the model's answers."""
    return fingerprint([pipeline.fingerprint(LAST, at) for at in pipeline.shard_ids], pipeline.settings)


class Review:
    """The `version` of the decisions is the size of their history, so it means the same to every tab and process."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.id, self._index = pipeline, results_id(pipeline), pipeline.linker.index
        self._history = DecisionStore(pipeline.root).history(self._index)
        self._lock, self._weighing = threading.Lock(), threading.Lock()
        self._first_version = self._version = self._history.size()
        self._shards = list(pipeline.all_shards())
        self._cells = cells_to_review(pipeline, self._shards)
        self.size = len(self._cells)
        for shard in self._shards:  # all is read now, as another run may replace the files
            shard.frames |= {name: shard[name] for name in ("ingest", "papers")}
            shard.derive(type(shard).likeliest_sources)
        self._shard_ids, self._mentions, self._decided, self._everywhere = (
            self._cells[name].to_numpy().astype(np.int64)
            for name in ("shard", "mention_id", "decided", "decided_everywhere")
        )
        self._starts = self._shard_ids.searchsorted(np.arange(len(self._shards) + 1))
        self._changed = np.zeros(self.size, np.int64)  # the version at which each cell last changed
        self._steps = self._history.steps()

    def queue(self) -> dict[str, Any]:
        return queue(self.pipeline, self._cells)

    def _by_shard(self, cells: Sequence[int]) -> Iterator[tuple[Shard, list[int], list[int]]]:
        """Each shard with the places in `cells` of its own, and their mentions."""
        if not all(0 <= cell < self.size for cell in cells):
            raise TabelError("there is no such cell")
        own = np.array(cells, np.int64)
        for shard_id in np.unique(self._shard_ids[own]):
            places = np.flatnonzero(self._shard_ids[own] == shard_id)
            yield self._shards[shard_id], places.tolist(), self._mentions[own[places]].tolist()

    def detail(self, cell: int) -> dict[str, Any]:
        [(shard, _, mentions)] = self._by_shard([cell])
        [detail] = details_of(shard, self._index, np.array(mentions))
        first, last = self._starts[self._shard_ids[cell] :][:2].tolist()
        numbers = dict(zip(self._mentions[first:last].tolist(), range(first, last), strict=True))
        rows = range(detail["row"] - _AROUND, detail["row"] + _AROUND + 1)
        return detail | {"sheet": sheet_of(shard, detail["table"], rows, numbers)}

    def evidence(self, cell: int) -> list[dict[str, float]]:
        [(shard, _, [mention])] = self._by_shard([cell])
        if self.size > WEIGHED:
            return []
        with self._weighing:
            return by_candidate(shard.derive(self._weighed, int(self._shard_ids[cell])).filter(mention_id=mention))

    def _weighed(self, shard: Shard, shard_id: int) -> pl.DataFrame:
        """A copy of the shard takes the model's work, which is then freed."""
        return evidence(self.pipeline.linker, self.pipeline.shard(shard_id), np.arange(shard.mentions.height))

    def changes(self, since: int) -> dict[str, Any]:
        """The cells that have been decided or cleared. If `is_whole`, all other cells are undecided."""
        with self._lock:
            self._catch_up()
            is_whole = not self._first_version <= since <= self._version
            is_decided = self._decided != UNDECIDED
            is_new = is_decided if is_whole else self._changed > since
            cells = np.flatnonzero(is_new & is_decided)
            return {
                "version": self._version,
                "is_whole": is_whole,
                "decided": answers_of(self._index, cells, self._decided[cells], self._everywhere[cells]),
                "cleared": np.flatnonzero(is_new & ~is_decided).tolist(),
            } | dict(zip(("can_undo", "can_redo"), self._steps, strict=True))

    def decide(self, answers: Sequence[Answer], cleared: Sequence[int]) -> None:
        """One change, which withdraws what holds for the `cleared` cells and then gives the answers."""
        given: dict[Any, Decision] = {}
        for shard, places, mentions in self._by_shard([cell for cell, _, _ in answers]):
            texts = shard.mentions["mention"].gather(mentions)
            for at, text, narrow in zip(places, texts, narrowed(shard, mentions), strict=True):
                row, column = ("", "") if answers[at][1] else narrow
                given[text, row, column] = Decision(text, answers[at][2], row, column, place=_PLACE)
        added = checked(list(given.values()), self._index)
        fitting = (fitting_keys(shard, mentions) for shard, _, mentions in self._by_shard(cleared))
        withdrawn = sorted({key for own in fitting for keys in own for key in keys})
        if added or withdrawn:
            with self._lock:
                written = self._history.add(added, withdrawn)
                if written.start == self._version and not withdrawn:  # no need to go through the whole history
                    self._apply(Decisions(added), written.stop, are_all=False)
                    self._steps = True, False

    def step(self, back: bool) -> None:
        with self._lock:
            if not (self._history.undo() if back else self._history.redo()):
                raise TabelError(f"there is nothing to {'undo' if back else 'redo'}")

    def _catch_up(self) -> None:
        if (version := self._history.size()) != self._version:
            self._apply(Decisions(located(self._history.current(), self._index)), version, are_all=True)
            self._steps = self._history.steps()

    def _apply(self, decisions: Decisions, version: int, are_all: bool) -> None:
        mentions: list[Array] = np.split(self._mentions, self._starts[1:-1])
        winners = np.concatenate(
            [decisions.winners(shard)[own] for shard, own in zip(self._shards, mentions, strict=True)]
        )
        decided, everywhere = decisions.entities[winners], decisions.hold_everywhere[winners]
        is_new = (are_all | (winners >= 0)) & ((decided != self._decided) | (everywhere != self._everywhere))
        self._decided[is_new], self._everywhere[is_new] = decided[is_new], everywhere[is_new]
        self._changed[is_new] = self._version = version
