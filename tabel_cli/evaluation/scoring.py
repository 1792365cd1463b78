"""Score a linker against gold labels."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.evaluation.links import Counts, count_links, count_recall, link_metrics
from tabel_cli.evaluation.seen import count_seen, refuse_seen_papers
from tabel_cli.linker import Linker
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.progress import log
from tabel_cli.stages.order import LAST, STAGES

NO_LABELS = "the tables have no gold labels; ingest ones that do, or add a file with `tabel ingest TABLES --gold FILE`"


def count(labelled: LabelledShard, linker: Linker, stage: str) -> Counts:
    links = linker.links(labelled.shard, stage)
    counts = count_links(labelled, links)
    counts.update(count_recall(labelled, labelled.shard.output("retrieve"), linker.settings.k))
    if labelled.shard.has_papers:
        from tabel_cli.evaluation.papers import count_papers

        counts.update(count_papers(labelled, links))
    return counts


def evaluate(shards: Iterable[LabelledShard], linker: Linker, stage: str = LAST) -> dict[str, Any]:
    counts: Counts = Counter()
    paper_ids: list[pl.Series] = []
    for labelled in shards:
        counts.update(count(labelled, linker, stage))
        counts["seen"] += count_seen(labelled, linker.settings.models.values())
        paper_ids += [labelled.shard.papers["paper_id"]] if labelled.shard.has_papers else []
    if not counts["cells"] and not counts["typed"]:
        raise TabelError(NO_LABELS)
    metrics = link_metrics(counts)
    if counts["seen"]:
        metrics["seen_in_training"] = counts["seen"]
        log.warning(
            f"the model was trained on {counts['seen']:,} of these {counts['cells']:,} labelled cells, so the figures "
            "flatter it; evaluate it on other labels"
        )
    if not paper_ids:
        return metrics
    from tabel_cli.evaluation.papers import paper_metrics

    for folder in filter(None, (linker.model_folder(name, papers=True) for name in STAGES)):
        refuse_seen_papers(folder, pl.concat(paper_ids), "use `tabel evaluate --fold NAME` or `--fold all`")
    return metrics | paper_metrics(counts)
