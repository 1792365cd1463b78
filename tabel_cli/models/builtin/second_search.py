"""Search again for unsettled cells, guided by the kind and the name pattern of their column's likely links."""

import numpy as np
import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Lists
from tabel_cli.models.builtin.wider_search import merged
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval import lexical
from tabel_cli.retrieval.queries import Queries, mean_directions

_SETTLED = 0.8
_LIKELY = 0.25
_PATTERN_SHARE = 0.3
_FOUND = 4
_WEIGHTS = lexical.Weights(explained=0.7, rough_context=0.6, header_similarity=1.0, fitted=150, pooled=40)


def widened(queries: Queries, index: Index, scored: Scored) -> Scored:
    """`scored` is ranked. New candidates come with a score of 0."""
    lists, columns = scored.candidates, len(queries.pages)
    if np.bincount(queries.column).max(initial=0) < 2:
        return scored
    likely = (lists.ranks == 0) & (scored.scores > _LIKELY)
    links = pl.DataFrame({"mention": lists.owners[likely], "entity": lists.items[likely]})
    links = links.with_columns(column=queries.column[links["mention"]]).unique(
        ["column", "entity"], keep="first", maintain_order=True
    )
    mention, entity, column = (links[name].to_numpy() for name in ("mention", "entity", "column"))
    sizes = np.bincount(column, minlength=columns)

    names = Lists(*index.forms[:2]).take(index.form_starts[entity])
    own = Lists(*queries.mentions[:2]).take(mention)
    omitted = pl.DataFrame({"link": names.owners, "word": names.items}).unique()
    omitted = omitted.join(pl.DataFrame({"link": own.owners, "word": own.items}), on=["link", "word"], how="anti")
    counts = omitted.with_columns(column=column[omitted["link"]]).group_by("column", "word").len()
    patterns = counts.filter(counts["len"] >= np.maximum(2, _PATTERN_SHARE * sizes[counts["column"]])).drop("len")
    headers = pl.DataFrame({"column": queries.headers.owners.astype(np.int32), "word": queries.headers.items})
    words = pl.concat([headers, patterns]).sort("column", "word")

    guided = queries._replace(
        headers=Lists.grouped(words["column"], words["word"], columns),
        header_vectors=mean_directions(column, index.entities.description_vectors[entity], columns),
    )
    has_pattern = np.bincount(patterns["column"], minlength=columns) > 0
    is_plain = np.ones(len(lists.lengths), bool)  # in a column with a pattern, even a sure link is in doubt without it
    is_plain[mention[omitted["link"].to_numpy()]] = False
    unsettled = lists.reduce(np.maximum, scored.scores) < _SETTLED
    wanted = (unsettled | (is_plain & has_pattern[queries.column])) & (sizes[queries.column] >= 2)
    return merged(scored, lexical.candidates(guided, index, _FOUND, wanted, _WEIGHTS))
