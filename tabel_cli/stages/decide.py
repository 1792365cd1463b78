"""The last step: from scores to answers, by the threshold, ties and the user's decisions.

It runs no model and no compiled kernel, and is never stored, so a change to any of the three costs next to nothing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kb.columns import added_values
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.models.protocols import Scored
from tabel_cli.progress import log
from tabel_cli.tables.decisions import NO_ENTITY, UNDECIDED, Decision, Decisions
from tabel_cli.tables.shard import CELL, Shard, sheet_rows

STATUSES = LINKED, NIL, AMBIGUOUS, DECIDED, NO_MENTION = "linked", "nil", "ambiguous", "decided", "no mention"
_CODES = {status: code for code, status in enumerate(STATUSES)}
RUNNERS_UP = 5
# A second candidate with this share of the first one's score is as good. Between entities of the very same name,
# which a reader of the result could not tell apart, a slight lead is not enough.
_TIE, _NAMESAKES_TIE = 0.9, 0.3
_TIED = "the KB has each entity more than once, or the table has no column that tells its namesakes apart"
_UNMATCHED = (
    "the KB is from another domain or language; its names are in another column (--name-column); or the wrong columns "
    "were linked (--column)"
)


class Answers(NamedTuple):
    """For each mention. Entities are positions in the KB, or `NO_ENTITY`."""

    status: Array  # a position in `STATUSES`
    entity: Array  # the link
    best: Array  # the likeliest entity, linked or not
    score: Array


def runners_up(scored: Scored) -> Scored:
    return scored.where(scored.candidates.ranks < RUNNERS_UP)


def decide(shard: Shard, index: Index, scored: Scored, threshold: float, decisions: Decisions) -> Answers:
    """Link the best candidate, unless it is below the threshold, is tied with the next, or the user has decided."""
    entities, scores = _leaders(scored)
    best, score = entities[:, 0], scores[:, 0].astype(np.float64).round(4)
    status = np.where((score >= threshold) & (best != NO_ENTITY), _CODES[LINKED], _CODES[NIL])
    status[_is_tie(shard, index, entities, scores, threshold)] = _CODES[AMBIGUOUS]
    status[~shard.is_linkable()] = _CODES[NO_MENTION]
    answers = Answers(status, np.where(status == _CODES[LINKED], best, NO_ENTITY), best, score)
    return _overruled(answers, decisions.of(shard)) if decisions else answers


def _leaders(scored: Scored) -> tuple[Array, Array]:
    """(mentions, RUNNERS_UP): entities and their scores, padded with `NO_ENTITY` and 0."""
    starts = scored.candidates.starts
    places = starts[:-1, None] + np.arange(RUNNERS_UP)
    places[places >= starts[1:, None]] = -1
    return np.append(scored.candidates.items, NO_ENTITY)[places], np.append(scored.scores, np.float32(0))[places]


def _is_tie(shard: Shard, index: Index, entities: Array, scores: Array, threshold: float) -> Array:
    """Whether several candidates are as good as each other, and together reach the threshold."""
    share = np.full(len(scores), _TIE)
    close = np.flatnonzero((entities[:, 1] != NO_ENTITY) & (scores[:, 1] >= _NAMESAKES_TIE * scores[:, 0]))
    if len(close) and not shard.has_papers:
        names = index.take(entities[close, :2].ravel(), ["name"])["name"].to_numpy().reshape(-1, 2)
        share[close[names[:, 0] == names[:, 1]]] = _NAMESAKES_TIE
    is_tied = (entities != NO_ENTITY) & (scores >= (share * scores[:, 0])[:, None])
    count, total = is_tied.sum(axis=1), (is_tied * scores).sum(axis=1)
    more_may_follow = count == RUNNERS_UP
    return (count > 1) & (total > 0) & (total * (1 + more_may_follow) >= threshold)


def _overruled(answers: Answers, decided: Array) -> Answers:
    is_decided, is_link = decided != UNDECIDED, decided >= 0
    return Answers(
        np.where(is_decided, _CODES[DECIDED], answers.status),
        np.where(is_decided, decided, answers.entity),
        np.where(is_link, decided, answers.best),
        np.where(is_decided, is_link, answers.score),
    )


def links_frame(shard: Shard, index: Index, scored: Scored, answers: Answers, added: Mapping[str, str]) -> pl.DataFrame:
    """A row for each mention: the links file's columns, `sheet_row`, and the best `candidates` with `scores`."""
    best = index.take(answers.best, ["id", "name"])
    is_linked = pl.Series(answers.entity != NO_ENTITY)
    return shard.mentions.select(*CELL, "mention").with_columns(
        pl.when(is_linked).then(best["id"]).alias("entity_id"),
        pl.when(is_linked).then(best["name"]).alias("entity_name"),
        pl.Series("score", answers.score, pl.Float64),
        best["id"].alias("best_id"),
        pl.Series("status", STATUSES).gather(answers.status),
        shard.mentions["cell_type"],
        sheet_rows(shard),
        shard.likeliest_sources().alias("source"),
        *added_values(index, answers.entity, added),
        *runners_up(scored).columns(),
    )


def mentions_only(links: pl.DataFrame) -> pl.DataFrame:
    return links.filter(pl.col("status") != NO_MENTION)


def as_links_file(links: pl.DataFrame, papers: bool) -> pl.DataFrame:
    return links.drop("sheet_row", "candidates", "scores", *(() if papers else ("cell_type", "source")))


def summarise(links: Iterable[pl.DataFrame]) -> Counter[str]:
    """Count the outcomes, and say so if they suggest a mistake."""
    counts: Counter[str] = Counter()
    for frame in links:
        counts.update(dict(frame["status"].value_counts().iter_rows()))
    if not counts:
        log.warning("no cell looks like a name; choose the columns to link with --column")
    elif counts[LINKED] <= 0.02 * counts.total() and not counts[DECIDED]:
        causes = _TIED if 2 * counts[AMBIGUOUS] > counts.total() else _UNMATCHED
        log.warning(f"{'almost nothing' if counts[LINKED] else 'nothing'} was linked. Likely causes: {causes}")
    return counts


def located(decisions: Sequence[Decision], index: Index) -> list[Decision]:
    """With each entity's position in this index, or None if the KB lacks it. One that has not moved costs no search."""
    known = np.array([-1 if one.entity is None or one.entity >= len(index) else one.entity for one in decisions], int)
    there = index.take(known, ["id"])["id"].to_list() if decisions else []
    moved = {one.entity_id for one, found in zip(decisions, there, strict=True) if one.entity_id not in (None, found)}
    positions: dict[str | None, int | None] = {None: NO_ENTITY}
    if moved:
        positions |= zip(moved, index.positions_of(pl.Series(list(moved))), strict=True)
    return [one._replace(entity=positions.get(one.entity_id, one.entity)) for one in decisions]


def checked(decisions: Sequence[Decision], index: Index) -> list[Decision]:
    """New decisions, located. Each must name an entity of the KB."""
    found = located(decisions, index)
    for one in found:
        if one.entity is None:
            raise TabelError(f'{one.place}: the KB has no id "{one.entity_id}"')
    return found
