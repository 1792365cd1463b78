"""The built-in model's scores for a table that is linked to itself, where several candidates may be right.

The model learned on KBs that hold each entity once. So what assumes this is switched off, and each candidate is weighed
against NIL alone.
"""

import re

import numpy as np

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.models.builtin.features import TABLE_FEATURES
from tabel_cli.models.builtin.ranker import ROUNDS, Ranker, columns_for, in_chunks
from tabel_cli.models.protocols import Scored
from tabel_cli.tables.shard import Shard


def _columns(pattern: str) -> Array:
    return np.flatnonzero([bool(re.fullmatch(pattern, name)) for name in TABLE_FEATURES])


_RIVALRY = _columns(r".*_behind(_all)?|best_rival|behind_other_mentions|chosen_by_others")
# That many rows have the very same name makes none of them a less likely duplicate.
_CROWD = _columns(r"rivals_.*|close_rivals")
_CLEAR, _SAME_NAME = map(TABLE_FEATURES.index, ("clear_choices", "same_reading"))
_LEADS = _columns(r".*_lead")
# Two entries that differ by a word pass for two entities, which is no evidence where the rest of their rows agree.
_SIBLINGS = _columns(r".*_(added|swapped)_in_kb|(form_extra|near)_siblings")
_NET, _WORDS = map(TABLE_FEATURES.index, ("attribute_net", "form_words"))
_COMPARED, _SAME = map(TABLE_FEATURES.index, ("attributes_compared", "attributes_same"))
_SHORT_NAME = np.sqrt(4.5)  # tokens, as `form_words` gives them; a longer name seldom has a namesake
_AGREES = 4  # log-odds, which no common value gives by itself
_CONTRADICTED = -1  # the highest logit of a pair whose rows mostly differ


def pair_scores(model: Ranker, shard: Shard, index: Index) -> Scored:
    inputs, network = model.last_round(shard, index, shard.output("disambiguate")), model.networks[ROUNDS[-1]]
    starts, logits = inputs.candidates.starts, np.zeros(len(inputs.candidates.items), np.float32)

    def work(first: int, last: int) -> None:
        features = inputs.features(first, last)
        features[:, _RIVALRY] = 0
        features[:, _LEADS] = features[:, _LEADS].clip(0)
        same = features[:, _SAME_NAME] > 0
        features[np.ix_(same, _CROWD)], features[same, _CLEAR] = 0, features[same, _CLEAR].clip(0.5)
        agrees = features[:, _NET] > _AGREES
        features[np.ix_(agrees, _SIBLINGS)] = 0
        found = network.logits(features, columns_for(network))
        # In a table with more namesakes than duplicates, the run itself teaches that to differ is usual.
        differs = (
            ~agrees & (features[:, _COMPARED] > 0) & (features[:, _SAME] < 0.5) & (features[:, _WORDS] < _SHORT_NAME)
        )
        logits[starts[first] : starts[last]] = np.where(differs, found.clip(None, _CONTRADICTED), found)

    in_chunks(len(starts) - 1, work)
    return Scored(inputs.candidates, (1 + np.tanh(logits / 2)) / 2)
