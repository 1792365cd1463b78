"""Gradient-boosted trees over a frame of named features."""

import re
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import polars as pl

from tabel_cli.kernels import Array, Lists, threads
from tabel_cli.models.builtin.network import probabilities

_SETTINGS = {"verbose": -1, "deterministic": True, "force_col_wise": True, "seed": 0, "max_bin": 31, "lambda_l2": 3}

# Features that can only speak for a candidate, or only against it. Saying so keeps the trees from chance patterns.
_FOR = re.compile(
    r"_(support|share|covered|size|whole|spot|introduces|abstract|uses|own_score|same_edition|similarity|next_.*|near_.*|cites|is_exact|is_main)$|^kb_|cited_by"
)
_AGAINST = re.compile(r"_(behind|unseen|other_edition|best_other|years_after|clash|exact_rivals|strangers)$")
_START = 3.0  # an untrained candidate's logit is this far below "none"


def _matrix(features: pl.DataFrame) -> Array:
    return features.cast(pl.Float32).to_numpy()


@dataclass
class Trees:
    booster: lightgbm.Booster

    @staticmethod
    def from_text(saved: str, renames: dict[str, str]) -> "Trees":
        def renamed(line: re.Match[str]) -> str:
            return " ".join(renames.get(name, name) for name in line[0].split(" "))

        saved = re.sub(r"(?<=\nfeature_names=).*", renamed, saved, count=1)
        return Trees(lightgbm.Booster(model_str=saved))

    @staticmethod
    def fit(features: pl.DataFrame, labels: Array, weights: Array | None, rounds: int, **settings: Any) -> "Trees":
        data = lightgbm.Dataset(_matrix(features), labels, weight=weights, feature_name=features.columns)
        return Trees(lightgbm.train(_SETTINGS | {"num_threads": threads()} | settings, data, rounds))

    @staticmethod
    def fit_choice(features: pl.DataFrame, right: Lists, weights: Array, rounds: int, **settings: Any) -> "Trees":
        """Learn logits for a softmax over each list and "none of these". `weights` is by list."""
        owners = right.owners
        scale = weights[owners] / weights.mean()

        def objective(logits: Array, data: lightgbm.Dataset) -> tuple[Array, Array]:
            found = probabilities(logits - _START, right)
            wanted = (found + 1e-20) * right.items
            wanted /= np.maximum(right.reduce(np.add, wanted), 1e-30)[owners]
            return (found - wanted) * scale, np.maximum(found * (1 - found), 1e-6) * scale

        usual: dict[str, Any] = {
            "learning_rate": 0.12,
            "num_leaves": 16,
            "feature_fraction": 0.3,
            "min_data_in_leaf": 20,
            "max_delta_step": 3,
        }
        trends = [-1 if _AGAINST.search(name) else int(bool(_FOR.search(name))) for name in features.columns]
        usual |= {"monotone_constraints": trends}
        return Trees.fit(features, right.items, None, rounds, objective=objective, **usual | settings)

    def predict(self, features: pl.DataFrame, **options: Any) -> Array:
        matrix = _matrix(features.select(self.booster.feature_name()))
        return np.asarray(self.booster.predict(matrix, num_threads=threads(), **options))

    def choose(self, features: pl.DataFrame, lists: Lists) -> Array:
        logits = self.predict(features, raw_score=True) - _START if len(features) else np.zeros(0)
        return probabilities(logits, lists).astype(np.float32)
