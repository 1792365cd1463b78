"""Find what a search by words misses: names that are alike below the word, and entities that the row points to."""

import numpy as np

from tabel_cli.kb.forms import look_up
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, frozen
from tabel_cli.models.builtin.attributes import RowModel
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval import letters
from tabel_cli.tables.shard import Shard

_SETTLED = 0.9
_BY_LETTERS, _BY_KEY, _BY_ROW = 4, 4, 3  # the most candidates that each way adds
_NAMESAKES = 2000  # that the row chooses among
_RARE = 30  # holders of a value, up to which it alone may find an entity
_SUPPORTED = 4  # log-odds of the row's evidence, from which no other entity is looked for


def merged(scored: Scored, *found: Lists) -> Scored:
    """New candidates come after the old ones, with a score of 0."""
    keys = np.concatenate([(one.owners << 32) + one.items for one in (scored.candidates, *found)])
    first = np.sort(np.unique(keys, return_index=True)[1])
    order = first[np.argsort(keys[first] >> 32, kind="stable")]
    scores = np.append(scored.scores, np.zeros(len(keys) - len(scored.scores), np.float32))
    lists = Lists.grouped(keys[order] >> 32, keys[order] & 0xFFFFFFFF, len(scored.candidates.lengths))
    return Scored(lists, scores[order])


def _with_key(index: Index, keys: Array, most: int) -> Lists:
    """The entities of the forms with each key, unless they are more than `most`."""
    forms = look_up(index.names.by_key, keys, most)
    return Lists(forms.starts, frozen(index.names.letters.owners[forms.items], np.int32))


def by_letters(shard: Shard, index: Index, scored: Scored) -> Scored:
    """Those that read the same, and for an unsettled mention those with the most similar letters or sounds."""
    texts, _, spelt = shard.derive(letters.mention_names)
    unsettled = scored.candidates.reduce(np.maximum, scored.scores) < _SETTLED
    wanted = np.bincount(texts, unsettled) > 0
    found, cosines = letters.search(spelt, index.names, wanted, _BY_LETTERS)
    found = found.where(cosines > 0.7 * found.reduce(np.maximum, cosines)[found.owners]).take(texts)
    readings = _with_key(index, spelt.keys[texts, 0], _BY_KEY)
    sounds = _with_key(index, spelt.keys[texts, 1] * (unsettled & (readings.lengths == 0)), _BY_KEY)
    return merged(scored, found.where(unsettled[found.owners]), readings, sounds)


def by_row(shard: Shard, index: Index, scored: Scored) -> Scored:
    """Among the namesakes of the closest name, and the holders of the row's rare values, those that fit it best."""
    if not index.attributes:
        return scored
    mentions, rows = shard.derive(letters.mention_names), RowModel(shard, index, scored)
    lists, kb, values = scored.candidates, index.names, rows.row
    closest = letters.closest_by_mention(mentions, kb, lists)
    best = np.lexsort((-closest.cosines, lists.owners))[lists.starts[:-1][lists.lengths > 0]]
    keys = np.zeros(len(lists.lengths), np.uint64)
    keys[lists.owners[best]] = kb.letters.keys[closest.forms[best], 0]
    namesakes = _with_key(index, keys, _NAMESAKES)

    unsupported = lists.reduce(np.maximum, rows.weigh(lists).net * (closest.cosines > 0.5)) < _SUPPORTED
    held = values.held.where(unsupported[values.held.owners])
    holders = look_up(index.attribute_values.by_key, values.records["key"][held.items], _RARE)
    shared, which = np.unique((held.owners[holders.owners] << 32) + holders.items, return_inverse=True)
    rarity = np.bincount(which, np.log((len(index) + 20) / holders.lengths[holders.owners]), len(shared))
    sharing = Scored(Lists.grouped(shared >> 32, shared & 0xFFFFFFFF, len(keys)), rarity.astype(np.float32))

    pool = merged(sharing, namesakes)
    pool = pool.where(~pool.candidates.among(lists))
    scale = np.log(len(index) + 20)
    evidence = rows.weigh(pool.candidates)
    net = np.maximum(evidence.net, pool.scores * (evidence.fields == 0))
    fit = net + scale * letters.closest_by_mention(mentions, kb, pool.candidates).cosines
    found = Scored(pool.candidates, fit).where((net > 0.5) & (fit > scale)).ranked().candidates
    return merged(scored, found.where(found.ranks < _BY_ROW))
