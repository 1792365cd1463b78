"""What a stage is, and what it may depend on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.models.protocols import Scored
from tabel_cli.models.saved import describe, shipped
from tabel_cli.stages.kinds import kind_of
from tabel_cli.stages.settings import Settings
from tabel_cli.tables.shard import CELL, CELL_SCHEMA, Shard

T = TypeVar("T")
NO_KB = "no KB is known yet; run `tabel index KB_FILES`, or give --kb"


@dataclass(frozen=True)
class Setup:
    """All that a stage may use, besides its shard."""

    kb: Index | None
    settings: Settings
    papers: bool  # whether the shard's tables have a paper
    models: Mapping[str, Any] = field(default_factory=dict)  # loaded ones by stage, which go before the settings'
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    def derive(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(setup, *arguments)`, worked out once, so that no shard waits for a file to be read."""
        key = (function, *arguments)
        if key not in self._derived:
            self._derived[key] = function(self, *arguments)
        return self._derived[key]

    @property
    def index(self) -> Index:
        if self.kb is None:
            raise TabelError(NO_KB)
        return self.kb

    def chosen_model(self, stage: str) -> Path | None:
        folder = self.settings.models.get(stage)
        if folder and kind_of(folder).papers not in (None, self.papers):
            raise TabelError(
                f"{folder} is a {describe(folder)['kind']} model, for tables {'without' if self.papers else 'with'} "
                f"a paper, and these are not; run `tabel {stage} --model builtin`"
            )
        return folder


class Stage:
    """Its output has one entry for each mention. It stays in its own form in memory, and is stored as a frame."""

    name: str
    schema: pl.Schema

    def model_folder(self, setup: Setup) -> Path | None:
        return setup.chosen_model(self.name) or shipped(setup.papers)

    def depends_on(self, setup: Setup) -> list[Any]:
        """What the output depends on, besides the tables, the earlier stages and the model. It is fingerprinted."""
        return []

    def prepare(self, setup: Setup) -> None:
        """Work that all shards share."""

    def run(self, shard: Shard, setup: Setup, model: Any) -> Any:
        raise NotImplementedError

    def to_frame(self, shard: Shard, output: Any) -> pl.DataFrame:
        return output

    def from_frame(self, frame: pl.DataFrame) -> Any:
        return frame


class ScoringStage(Stage):
    """Its output is each mention's candidates with their probabilities, best first."""

    schema = pl.Schema(CELL_SCHEMA | {"candidates": pl.List(pl.Int32), "scores": pl.List(pl.Float32)})

    @staticmethod
    def as_stored(scored: Scored) -> Scored:
        """So that later stages give the same from memory as from a file."""
        scored = scored.ranked()
        return Scored(scored.candidates, scored.scores.astype("float32", copy=False))

    def to_frame(self, shard: Shard, output: Scored) -> pl.DataFrame:
        return shard.mentions.select(CELL).with_columns(output.columns())

    def from_frame(self, frame: pl.DataFrame) -> Scored:
        return Scored.of(frame)
