"""Score a workspace's links against its gold labels."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from tabel_cli.api.pipeline import Pipeline
from tabel_cli.errors import TabelError
from tabel_cli.evaluation.gold import entity_numbers, resolved
from tabel_cli.evaluation.links import Counts, count_links, count_recall, link_metrics
from tabel_cli.kernels import Lists
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.protocols import Scored
from tabel_cli.stages.chain import Chain
from tabel_cli.stages.link_rows_cols import answers
from tabel_cli.tables.shard import Shard

NO_LABELS = "the tables have no gold labels; ingest ones that do, or add a file with `tabel ingest TABLES --gold FILE`"


def shards(pipeline: Pipeline) -> Iterator[LabelledShard]:
    index = pipeline.chain.index
    numbers = entity_numbers(pipeline.frames("gold"), index)
    return (
        LabelledShard(pipeline.shard(n), index, resolved(pipeline.read("gold", n), numbers)) for n in pipeline.numbers
    )


def links_after(stage: str, shard: Shard, chain: Chain) -> pl.DataFrame:
    if stage != "disambiguate" or shard.mentions.is_empty():
        return shard["link-rows-cols"]
    threshold = chain.settings.threshold
    threshold = chain.model(stage, shard.has_papers).threshold if threshold is None else threshold
    return answers(shard, chain.index, Scored.of(shard[stage]), threshold)


def count(labelled: LabelledShard, chain: Chain, stage: str) -> Counts:
    links = links_after(stage, labelled.shard, chain)
    counts = count_links(labelled, links)
    counts.update(count_recall(labelled, Lists.of(labelled.shard["retrieve"]["candidates"]), chain.settings.k))
    if labelled.shard.has_papers:
        from tabel_cli.evaluation.papers import count_papers

        counts.update(count_papers(labelled, links))
    return counts


def evaluate(pipeline: Pipeline, stage: str = "link-rows-cols") -> dict[str, Any]:
    counts: Counts = Counter()
    for labelled in shards(pipeline):
        counts.update(count(labelled, pipeline.chain, stage))
    if not counts["cells"] and not counts["typed"]:
        raise TabelError(NO_LABELS)
    if not any(info.papers for info in pipeline.shards):
        return link_metrics(counts)
    from tabel_cli.api.folds import refuse_seen
    from tabel_cli.evaluation.papers import paper_metrics

    refuse_seen(pipeline.chain, pl.concat(pipeline.frames("papers"))["paper_id"])
    return link_metrics(counts) | paper_metrics(counts)
