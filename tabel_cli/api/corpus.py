"""A workspace's labelled tables in memory, for training and for cross-validation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from tabel_cli.api.pipeline import Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.protocols import Scored
from tabel_cli.runner.settings import Settings
from tabel_cli.stages.chain import Chain
from tabel_cli.tables.shard import CELL, Shard, cells
from tabel_cli.tables.table import CELL_TYPES

VALIDATION_FOLD = "img_class"


@dataclass
class GoldTypes:
    """Stands in for the cell classifier in training, and under `--gold-types`."""

    gold: pl.DataFrame

    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        typed = shard.derive(cells).join(self.gold.drop_nulls("cell_type"), on=CELL)
        return typed.select(
            "table", "row", "col", *((pl.col("cell_type") == name).cast(float).alias(name) for name in CELL_TYPES)
        )


@dataclass
class Given:
    """Stands in for the source matcher with scores that are already known."""

    scored: Scored

    def match(self, shard: Shard, index: Index | None) -> Scored:
        return self.scored


class Corpus:
    """The papers of a workspace."""

    def __init__(self, pipeline: Pipeline) -> None:
        numbers = [number for number in pipeline.numbers if pipeline.shards[number].papers]
        if not numbers:
            raise TabelError("this needs labelled papers; run `tabel ingest` on S2abEL's release or data in its format")
        self.tables, self.papers, gold = (
            pl.concat(pipeline.read(name, n) for n in numbers) for name in ("ingest", "papers", "gold")
        )
        # In the order of their ids, so that no result depends on the order of the input.
        self.papers, self.tables = self.papers.sort("paper_id"), self.tables.sort("paper_id", "table_id")
        self.index = pipeline.chain.index
        self.gold = resolved(gold, entity_numbers([gold], self.index))
        settings = pipeline.settings
        self.chain = Chain(
            Settings(k=settings.k, backend=settings.backend, threshold=settings.threshold), self.index, pipeline.device
        )
        self.folds: list[str] = self.papers["fold"].unique().sort().to_list()

    def check_fold(self, fold: str) -> None:
        if fold == VALIDATION_FOLD:
            raise TabelError(f"--fold: {fold} is the validation fold, and is never tested on")
        if fold not in self.folds:
            known = ", ".join(name for name in self.folds if name) or "none, as the papers have no topic"
            raise TabelError(f'--fold: there is no fold "{fold}"; the folds are {known}')

    def training_folds(self, test: str | None) -> list[str]:
        return [fold for fold in self.folds if fold not in (test, VALIDATION_FOLD)]

    def frames(self, folds: Collection[str]) -> dict[str, pl.DataFrame]:
        papers = self.papers.filter(pl.col("fold").is_in(list(folds)))
        return {"papers": papers, "ingest": self.tables.join(papers, on="paper_id", how="semi", maintain_order="left")}

    def gold_of(self, folds: Collection[str]) -> pl.DataFrame:
        return self.gold.join(self.frames(folds)["ingest"], on="table_id", how="semi", maintain_order="left")

    def labelled(self, folds: Collection[str], models: dict[str, Any]) -> LabelledShard:
        """These folds, with each stage's frame made on demand by `models`."""
        return LabelledShard(
            replace(self.chain, models=models).lazy(self.frames(folds)), self.index, self.gold_of(folds)
        )

    def with_gold_types(self, folds: Collection[str]) -> LabelledShard:
        return self.labelled(folds, {"classify-cells": GoldTypes(self.gold)})

    @cached_property
    def _typed(self) -> Shard:
        """All papers. Their features do not depend on the fold, so each fold reuses them, and sees only its labels."""
        return self.with_gold_types(self.folds).shard

    def fit_builtin(self, folds: Collection[str], without: Sequence[str] = ()) -> Any:
        from tabel_cli.papers.builtin.training import fit

        shard = self._typed

        def retrieve(sources: Scored) -> Lists:
            chain = replace(self.chain, models={"match-sources": Given(sources)})
            shard.frames["match-sources"] = chain.compute("match-sources", shard)
            return Lists.of(chain.compute("retrieve", shard)["candidates"])

        return fit(LabelledShard(shard, self.index, self.gold_of(folds)), retrieve, without)
