"""Labelled papers in memory, for training and for cross-validation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.linker import Linker
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.protocols import Scored
from tabel_cli.papers.builtin.variants import COPY, with_variants
from tabel_cli.tables.shard import CELL, Shard, cells
from tabel_cli.tables.table import CELL_TYPES

VALIDATION_FOLD = "img_class"


@dataclass
class GoldTypes:
    """Stands in for the cell classifier in training, and under `--gold-types`."""

    gold: pl.DataFrame

    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        typed = shard.derive(cells).join(self.gold.drop_nulls("cell_type"), on=CELL)
        # A decoy is just likely enough to be of its family to get candidates.
        decoy = pl.col("decoy").fill_null("") if "decoy" in typed.columns else pl.lit("")
        shares = (
            ((pl.col("cell_type") == name).cast(float) + 0.01 * (decoy == name)).alias(name) for name in CELL_TYPES
        )
        return typed.select("table", "row", "col", *shares)


@dataclass
class Given:
    """Stands in for the source matcher with scores that are already known."""

    scored: Scored

    def match(self, shard: Shard, index: Index | None) -> Scored:
        return self.scored


class Corpus:
    def __init__(self, frames: dict[str, pl.DataFrame], linker: Linker) -> None:
        """From the `ingest`, `papers` and `gold` frames. It takes the linker's KB and settings, but not its models."""
        # In the order of their ids, so that no result depends on the order of the input.
        self.papers, self.tables = frames["papers"].sort("paper_id"), frames["ingest"].sort("paper_id", "table_id")
        self.index, self.device, self.settings = linker.index, linker.device, replace(linker.settings, models={})
        self.gold = resolved(frames["gold"], entity_numbers([frames["gold"]], self.index))
        self.folds: list[str] = self.papers["fold"].unique().sort().to_list()

    def linker(self, models: dict[str, Any], threshold: float | None = None) -> Linker:
        return Linker.of(self.index, replace(self.settings, threshold=threshold), self.device, models=models)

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
        return LabelledShard(self.linker(models).shard(self.frames(folds)), self.index, self.gold_of(folds))

    def with_gold_types(self, folds: Collection[str]) -> LabelledShard:
        return self.labelled(folds, {"classify-cells": GoldTypes(self.gold)})

    @cached_property
    def _varied(self) -> tuple[Shard, pl.DataFrame]:
        """All papers and their variants, and the gold. Each fold reuses their features, and sees only its labels."""
        frames, gold = with_variants(self.papers, self.tables, self.gold)
        return self.linker({"classify-cells": GoldTypes(gold)}).shard(frames), gold

    def fit_builtin(self, folds: Collection[str], without: Sequence[str] = ()) -> Any:
        from tabel_cli.papers.builtin.training import fit

        shard, gold = self._varied
        tables = self.frames(folds)["ingest"]["table_id"]
        gold = gold.filter(pl.col("table_id").str.strip_suffix(COPY).is_in(tables.implode()))

        def retrieve(sources: Scored) -> Lists:
            linker = self.linker({"match-sources": Given(sources)})
            shard.replace("match-sources", linker.run("match-sources", shard))
            return linker.run("retrieve", shard)

        return fit(LabelledShard(shard, self.index, gold), retrieve, without)
