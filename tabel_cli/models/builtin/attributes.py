"""The KB's attributes as evidence from the row, after Fellegi and Sunter (1969).

Agreement between a cell and a value has a level. Its evidence is log(m / u): m is how often the likely links reach
that level, and u how often a random entity does. A table column corresponds to the attribute with most such evidence.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, flattened, frozen, hashes, kernel, starts_of
from tabel_cli.models.builtin.definitions import Family, defined
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import word_ids
from tabel_cli.tables.shard import Shard, cells
from tabel_cli.tables.sheets.sheet import plain_header
from tabel_cli.text import values

FEATURES = defined(
    "row",
    attributes_compared=("Attributes compared", "The root of the count of cells that are compared with an attribute."),
    attribute_support=("Attributes agree", "The root of the sum of the evidence for the candidate."),
    attribute_conflict=("Attributes disagree", "The root of the sum of the evidence against it."),
    worst_attribute=("Worst attribute", "The root of the strongest evidence against it."),
    attribute_behind=(
        "Attributes, against the best",
        "The root of a plausible rival's lead in net evidence, up to 16.",
    ),
)
_MAX_COLUMNS = 64
_SAMPLE = 2000  # entities, from which chance agreement is counted
_SURVEYED = 3000  # pairs, on which columns are matched
_LEVELS = np.array([0.1, 0.35, 0.65, 0.95])  # the likeness at which levels 1 to 4 start
_EXACT = len(_LEVELS)
_M_PRIOR = 3 * np.array([0.05, 0.05, 0.07, 0.13, 0.7])
_U_PRIOR = 40 * np.array([0.8, 0.1, 0.05, 0.03, 0.02])
_CORRESPONDS = 0.15  # the mean evidence from which a column and an attribute correspond


class _Values(NamedTuple):
    """Distinct texts, read in each of the ways that they may be compared."""

    filled: Array
    letters: Array
    amounts: Array  # NaN for what is no number
    is_whole: Array
    dates: Array  # (texts, 3), NaN for a part that is not given
    words: Lists
    rarity: Array


def _read(texts: pl.Series, index: Index) -> _Values:
    cell = pl.col("text")
    read = texts.to_frame("text").select(
        filled=~values.tidy(cell).is_in(values.BLANKS),
        amount=values.number(cell),
        is_whole=cell.str.contains(r"^\s*\d+\s*$"),
        date=values.date_parts(cell),
    )
    words = text.split(texts).list.head(64)
    distinct = words.list.unique(maintain_order=True)
    flat = flattened(distinct)
    vocabulary = flat.unique().sort()
    rarity = np.append(index.arrays["rarity.values"], 1)[
        np.minimum(word_ids(vocabulary, index), index.manifest["words"])
    ]
    return _Values(
        read["filled"].to_numpy() & (words.list.len() > 0).to_numpy(),
        hashes(words.list.join("")),
        read["amount"].to_numpy(),
        read["is_whole"].to_numpy(),
        read["date"].struct.unnest().cast(pl.Float64).to_numpy(),
        Lists(starts_of(distinct.list.len()), frozen((flat.rank("dense") - 1).to_numpy(), np.int32)),
        frozen(rarity, np.float32),
    )


@kernel
def _word_likeness(words: Lists, rarity: Array, left: Array, right: Array, out: Array) -> None:
    """Shared rarity, mostly against the shorter text, since one side often leaves words out."""
    seen = np.zeros(len(rarity), np.int64)
    for pair in range(len(out)):
        one = other = shared = 1e-9
        for word in words.items[words.starts[left[pair]] : words.starts[left[pair] + 1]]:
            seen[word] = pair + 1
            one += rarity[word]
        for word in words.items[words.starts[right[pair]] : words.starts[right[pair] + 1]]:
            other += rarity[word]
            shared += rarity[word] * (seen[word] == pair + 1)
        out[pair] = shared / (min(one, other) ** 0.75 * max(one, other) ** 0.25)


def _levels(read: _Values, left: Array, right: Array) -> Array:
    """The level of agreement of each pair of texts, or -1 where either is blank."""
    likeness = np.zeros(len(left))
    _word_likeness(read.words, read.rarity, frozen(left, np.int64), frozen(right, np.int64), likeness)
    likeness[read.letters[left] == read.letters[right]] = 1
    a, b = read.amounts[left], read.amounts[right]
    gap = np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), 1e-12)
    nearness = np.select([gap == 0, gap < 0.06, gap < 0.2, gap < 0.45], [1, 0.7, 0.4, 0.2], 0)
    is_code = read.is_whole[left] & read.is_whole[right] & (np.maximum(a, b) >= 10_000)  # a zip is equal or it is not
    likeness = np.where(np.isnan(gap), likeness, np.where(is_code, gap == 0, nearness))
    a, b = read.dates[left], read.dates[right]
    years = np.abs(a[:, 0] - b[:, 0])
    both_days = ~np.isnan(a[:, 2] + b[:, 2])
    month = np.where(np.isnan(a[:, 2]), a[:, 1], b[:, 1])[:, None]
    same_month = np.isnan(a[:, 1] + b[:, 1]) | ((a[:, 1:] == month).any(axis=1) & (b[:, 1:] == month).any(axis=1))
    same_day = np.where(both_days, (a[:, 1:] == b[:, 1:]).all(axis=1), same_month)
    likeness = np.where(
        np.isnan(years), likeness, np.select([(years == 0) & same_day, years == 0, years == 1], [1, 0.4, 0.2], 0)
    )
    return np.where(read.filled[left] & read.filled[right], np.searchsorted(_LEVELS, likeness, "right"), -1)


class _Match(NamedTuple):
    worth: float
    attribute: int
    m: Array
    u: Array


def _match(
    read: _Values, row: Array, theirs: Array, sample: Array, likely: Scored, attribute: int, named: bool
) -> _Match:
    """`row` and `theirs` have a text for each pair of `likely`, whose scores sum to 1 or less for each mention."""
    levels = _levels(read, row, theirs)
    lists = likely.candidates
    # The name alone may leave several candidates open, so a mention counts at the level of the one that agrees best.
    plausible = likely.scores > 0.2 * lists.reduce(np.maximum, likely.scores)[lists.owners]
    reached = lists.reduce(np.maximum, np.where(plausible, levels, -1), -1)
    mass = lists.reduce(np.add, likely.scores)
    counts = np.bincount(reached[reached >= 0], mass[reached >= 0], len(_M_PRIOR))
    chance = _levels(read, np.resize(row, len(sample)), sample)
    u = np.bincount(chance[chance >= 0], minlength=len(_U_PRIOR)) + _U_PRIOR
    m, u = (counts + _M_PRIOR) / (counts + _M_PRIOR).sum(), u / u.sum()
    # The best of several agrees by chance more often than one does.
    tries = np.average(np.maximum(lists.reduce(np.add, plausible.astype(int)), 1), weights=mass + 1e-9)
    by_chance = np.diff(np.cumsum(u) ** tries, prepend=0)
    agrees_more = counts @ np.arange(len(u)) > counts.sum() * (by_chance @ np.arange(len(u)))
    worth = float(counts @ np.log(m / by_chance) / (counts.sum() + 0.5)) * agrees_more
    return _Match(max(worth, 0) + 10 * _CORRESPONDS * named, attribute, m, u)


def attribute_features(shard: Shard, index: Index, scored: Scored) -> Array:
    names = index.attributes[:_MAX_COLUMNS]
    if not names:
        return np.zeros((len(scored.scores), len(FEATURES)), np.float32)
    lists = scored.candidates
    sampled = np.arange(0, len(index), max(len(index) // _SAMPLE, 1))
    entities, places = np.unique(np.concatenate([lists.items, sampled]), return_inverse=True)
    held = index.take(entities, ["attributes"])["attributes"]
    grid = shard.derive(cells).filter(pl.col("col") < _MAX_COLUMNS)
    texts = pl.concat(
        [grid["text"].fill_null(""), pl.Series([""])]
        + [held.list.get(at, null_on_oob=True).fill_null("") for at in range(len(names))]
    )
    numbers = (texts.rank("dense") - 1).to_numpy().astype(np.int64)
    read = _read(texts.unique().sort(), index)
    blank = numbers[len(grid)]
    by_entity = numbers[len(grid) + 1 :].reshape(len(names), len(entities))
    theirs, sample = by_entity[:, places[: len(lists.items)]], by_entity[:, places[len(lists.items) :]]
    grids = grid.with_columns(number=numbers[: len(grid)]).partition_by("table", as_dict=True)

    evidence = np.zeros((len(lists.items), 4))  # compared, support, conflict, worst
    for (table, own), mentions in shard.mentions.with_row_index().group_by("table", "col"):
        taken = lists.places(mentions["index"].to_numpy())
        survey = taken.take(np.arange(0, len(mentions), len(taken.items) // _SURVEYED + 1))
        likely = Scored(survey, scored.scores[survey.items])
        headers = shard.tables["headers"][table]
        matches: dict[int, tuple[_Match, Array]] = {}
        for (col,), column in grids.get((table,), grid.clear()).group_by("col", maintain_order=True):
            if col == own or not len(survey.items):
                continue
            texts_by_row = mentions.join(column, on="row", how="left", maintain_order="left")["number"].fill_null(blank)
            row = texts_by_row.to_numpy()[taken.owners]
            surveyed = row[np.searchsorted(taken.items, survey.items)]
            header = plain_header(headers[col]) if col < len(headers) else None
            best = max(
                (
                    _match(
                        read, surveyed, theirs[at, survey.items], sample[at], likely, at, header == plain_header(name)
                    )
                    for at, name in enumerate(names)
                ),
                key=lambda match: match.worth,
            )
            rival = matches.get(best.attribute)
            if best.worth > max(_CORRESPONDS, rival[0].worth if rival else 0):
                matches[best.attribute] = best, row
        for match, row in matches.values():
            levels = _levels(read, row, theirs[match.attribute, taken.items])
            chance = match.u[levels]
            # To share a rare value says more than to share a common one.
            holders = np.bincount(sample[match.attribute], minlength=len(read.filled))[row]
            specific = np.maximum(holders - 0.7, 0.3) / (read.filled[sample[match.attribute]].sum() + _U_PRIOR.sum())
            chance = np.where((levels == _EXACT) & (row == theirs[match.attribute, taken.items]), specific, chance)
            weight = np.where(levels >= 0, np.log(match.m[levels] / chance).clip(-6, 6), 0)
            evidence[taken.items, :3] += np.stack([levels >= 0, weight.clip(0), -weight.clip(None, 0)], axis=1)
            evidence[taken.items, 3] = np.maximum(evidence[taken.items, 3], -weight)
    net = evidence[:, 1] - evidence[:, 2]
    plausible = scored.scores > 0.05 * lists.reduce(np.maximum, scored.scores)[lists.owners]
    behind = lists.reduce(np.maximum, np.where(plausible, net, -99))[lists.owners] - net
    features = np.sqrt(np.column_stack([evidence, behind.clip(0, 16)]), dtype=np.float32)
    assert features.shape[1] == len(FEATURES)
    return features


FAMILY = Family(FEATURES, attribute_features)
