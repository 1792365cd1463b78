"""The built-in model for papers, which fills four stages' slots."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.models.builtin.ranker import by_group, shortlist
from tabel_cli.models.builtin.versions import check_embedding, provenance, renames
from tabel_cli.models.protocols import Scored, with_no_source
from tabel_cli.models.saved import save_model
from tabel_cli.papers.builtin.cell_types import CellTyper
from tabel_cli.papers.builtin.editions import to_editions
from tabel_cli.papers.builtin.link_features import link_features, prefixed
from tabel_cli.papers.builtin.naming import by_names
from tabel_cli.papers.builtin.neighbours import shared_evidence
from tabel_cli.papers.builtin.source_features import source_features
from tabel_cli.papers.builtin.trees import Trees
from tabel_cli.tables.shard import Shard

KIND = "builtin-papers"
_LINEAR = "wording.safetensors"
_TREES = ("types", "sources", "cell", "table")


def table_inputs(shard: Shard, index: Index, scored: Scored, verdicts: Array) -> tuple[Lists, pl.DataFrame]:
    scored = shortlist(scored)
    features = link_features(shard, index, scored.candidates, verdicts)
    return scored.candidates, features.hstack(shared_evidence(shard, scored))


def corrected(shard: Shard, index: Index, features: pl.DataFrame, scored: Scored) -> Scored:
    """The trees' scores, after what names and editions decide."""
    return to_editions(shard, index, by_names(features, scored))


@dataclass
class PaperModel:
    linear: Array
    trees: dict[str, Trees]
    embedding: str  # the digest of the one that it was trained with
    threshold: float = 0.45  # on whole papers, the links below it are more often wrong than right
    trained_on: list[str] = field(default_factory=list)  # paper ids

    @property
    def typer(self) -> CellTyper:
        return CellTyper(self.linear, self.trees["types"])

    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        check_embedding(self.embedding, index)
        return self.typer.classify(shard, index)

    def match(self, shard: Shard, index: Index | None) -> Scored:
        check_embedding(self.embedding, index)
        sources, features = shard.derive(source_features, index)
        return with_no_source(Scored(sources, self.trees["sources"].choose(features, sources)))

    def disambiguate(self, shard: Shard, index: Index) -> Scored:
        check_embedding(self.embedding, index)
        candidates = Lists.of(shard["retrieve"]["candidates"])
        features = link_features(shard, index, candidates, self.typer.verdicts(shard))
        return corrected(shard, index, features, Scored(candidates, self.trees["cell"].choose(features, candidates)))

    def _table_inputs(self, shard: Shard, index: Index) -> tuple[Lists, pl.DataFrame]:
        return table_inputs(shard, index, Scored.of(shard["disambiguate"]), self.typer.verdicts(shard))

    def link(self, shard: Shard, index: Index) -> Scored:
        check_embedding(self.embedding, index)
        candidates, features = self._table_inputs(shard, index)
        return corrected(shard, index, features, Scored(candidates, self.trees["table"].choose(features, candidates)))

    def explain(self, shard: Shard, index: Index, mentions: Array) -> pl.DataFrame:
        """The trees' own SHAP values: of the cell's score, and of what the table adds to it."""
        candidates, features = self._table_inputs(shard, index)
        pairs = candidates.places(mentions)
        keys = pl.DataFrame({"mention_id": mentions[pairs.owners], "entity": candidates.items[pairs.items]})
        if not len(keys):
            return keys
        trees = self.trees["table"]
        groups = [name.partition("_")[0] for name in trees.booster.feature_name()]
        return keys.hstack(by_group(trees.predict(features[pairs.items], pred_contrib=True)[:, :-1], groups))

    def save(self, folder: Path) -> None:
        files = {f"{name}.txt": trees.booster.model_to_string().encode() for name, trees in self.trees.items()}
        files[_LINEAR] = save({"weights": np.ascontiguousarray(self.linear)})
        save_model(
            folder,
            KIND,
            {"threshold": self.threshold, "trained_on": self.trained_on} | provenance(self.embedding),
            files,
        )


def load(folder: Path, manifest: dict[str, Any], device: str) -> PaperModel:
    renamed = prefixed(renames(folder, manifest))
    trees = {name: Trees.from_text((folder / f"{name}.txt").read_text(encoding="utf-8"), renamed) for name in _TREES}
    return PaperModel(
        load_file(folder / _LINEAR)["weights"],
        trees,
        manifest["embedding"],
        manifest["threshold"],
        manifest["trained_on"],
    )
