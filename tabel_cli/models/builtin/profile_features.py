"""How well a candidate is the kind of entity that its cell calls for. `kb/profiles.py` says what a profile is."""

import numpy as np

from tabel_cli.kb.embedding import UNIT
from tabel_cli.kb.index import Index
from tabel_cli.kb.profiles import LOGIT
from tabel_cli.kernels import Array
from tabel_cli.models.builtin.definitions import Family, defined
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import mean_directions, queries_of
from tabel_cli.tables.shard import Shard

FEATURES = defined(
    "column",
    profile=("Expected kind of entity", "The dot product of its profile and the expected one, in log-odds."),
    profile_behind=("Expected kind, against the best", "The candidates' highest `profile`, less its own."),
    profile_of_column=("Same kind as the column", "The cosine of its profile and the sum of the column's likely ones."),
)


def profile_features(shard: Shard, index: Index, scored: Scored) -> Array:
    queries = shard.derive(queries_of, index)
    lists, profiles = scored.candidates, index.entities.profiles[scored.candidates.items]
    fit = np.einsum("ij,ij->i", profiles, queries.expected[lists.owners], dtype=np.int32) / LOGIT
    shares = np.where(scored.scores > 0.03, 64 * scored.scores, 0).astype(np.int32)
    likely = np.flatnonzero(shares)
    columns = queries.column[lists.owners]
    mean = mean_directions(columns[likely], profiles[likely] * shares[likely, None], len(queries.pages))
    with_column = np.einsum("ij,ij->i", profiles, mean[columns], dtype=np.int32) / UNIT
    lengths = np.sqrt(np.einsum("ij,ij->i", profiles, profiles, dtype=np.int32)) + 1e-6
    return np.column_stack([fit, lists.reduce(np.maximum, fit)[lists.owners] - fit, with_column / lengths])


FAMILY = Family(FEATURES, profile_features)
