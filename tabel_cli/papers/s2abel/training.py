"""Each model's examples and loss, as the paper defines them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from tabel_cli.errors import TabelError
from tabel_cli.models.labelled import LabelledShard
from tabel_cli.models.neural.encoder import on_device
from tabel_cli.models.neural.loop import Checkpoints, Plan, train
from tabel_cli.models.neural.storage import store
from tabel_cli.models.options import Training
from tabel_cli.papers.article import mention_cells, source_lists
from tabel_cli.papers.s2abel.inputs import ABLATIONS, Fields, Inputs
from tabel_cli.papers.s2abel.models import MODELS, DenseRetrieval, Model, grid_rows
from tabel_cli.retrieval import bm25f
from tabel_cli.retrieval.dense import of_family
from tabel_cli.tables.table import CELL_TYPES

PAPER = {"encoder": "allenai/scibert_scivocab_uncased", "epochs": 2, "batch_size": 32, "max_tokens": 512, "rate": 2e-5}
_VALIDATION_EXAMPLES = 500


class Example(NamedTuple):
    """Fields are shared between examples, and put together into a sequence only for their batch."""

    cell: Fields
    other: Fields  # a source or an entity; for DR, the right entity
    label: int = 0
    negative: Fields | None = None


def _chosen(rows: Sequence[int], options: Training, random: Random) -> list[int]:
    return sorted(random.sample(list(rows), min(options.max_mentions or len(rows), len(rows))))


def _typing(
    labelled: LabelledShard, inputs: Inputs, options: Training, random: Random, oversample: bool
) -> list[Example]:
    """A rare type's cell stands as often as `other` outnumbers it, each time with its sentences in another order."""
    gold = labelled.gold.drop_nulls("cell_type")
    gold = gold.with_columns(cell=grid_rows(labelled.shard, gold)).drop_nulls("cell").sort("cell")
    gold = gold[_chosen(range(len(gold)), options, random)]
    counts, examples = Counter(gold["cell_type"]), []
    for cell, cell_type in gold.select("cell", "cell_type").iter_rows():
        copies = counts["other"] // counts[cell_type] if oversample and len(inputs.context(cell)) > 1 else 1
        shuffled = [inputs.cell(cell), *(inputs.cell(cell, random) for _ in range(copies - 1))]
        distinct = {tuple(fields["sentences"]): fields for fields in shuffled}
        examples += [Example(fields, {}, CELL_TYPES.index(cell_type)) for fields in distinct.values()]
    return examples


def _sources(labelled: LabelledShard, inputs: Inputs, options: Training, random: Random) -> list[Example]:
    mentions, examples = labelled.shard.derive(mention_cells), []
    wanted = (labelled.labels["sources"].is_not_null() & (mentions["cited"].list.len() == 0)).to_numpy()
    sources, cells = source_lists(labelled.shard, wanted).series("sources"), grid_rows(labelled.shard, mentions)
    for at in _chosen(np.flatnonzero(wanted).tolist(), options, random):
        cell, gold = inputs.cell(cells[at]), set(labelled.labels["sources"][at])
        wrong = [source for source in sources[at] if source not in gold]
        for source in [*sorted(gold & set(sources[at])), *random.sample(wrong, min(options.negatives, len(wrong)))]:
            examples.append(Example(cell, inputs.source(mentions["paper"][at], source), source in gold))
    return examples


def _entities(
    labelled: LabelledShard, inputs: Inputs, options: Training, random: Random, triplets: bool
) -> list[Example]:
    """The negatives are BM25F's best for the cell and its sentences."""
    shard, index = labelled.shard, labelled.index
    mentions, cells = shard.derive(mention_cells), grid_rows(shard, shard.mentions)
    answers = labelled.answers.where(labelled.answers.items >= 0)
    chosen = _chosen(np.flatnonzero(answers.lengths > 0 if triplets else labelled.has_label).tolist(), options, random)
    queries = [""] * len(mentions)
    for at in chosen:
        sentences = inputs.papers[mentions["paper"][at]].sentences
        queries[at] = " ".join(
            [*[mentions["content"][at]] * 3, *(sentences[one] for one in inputs.context(cells[at])[:2])]
        )
    found = of_family(shard, index, bm25f.search(index, pl.Series(queries), 4 * options.negatives)[0])
    found = found.where(~labelled.is_right(found))
    found, examples = found.where(found.ranks < options.negatives), []
    for at in chosen:
        cell = inputs.cell(cells[at])
        right, wrong = (inputs.entities(index, one.between(at, at + 1).items) for one in (answers, found))
        if triplets:
            examples += [Example(cell, right[0], negative=one) for one in wrong]
        else:
            examples += [Example(cell, one, label) for label, group in enumerate((wrong, right[:1])) for one in group]
    return examples


def _examples(
    kind: str, labelled: LabelledShard, inputs: Inputs, options: Training, is_training: bool
) -> list[Example]:
    random = Random(options.seed)
    if kind == "s2abel-ctc":
        return _typing(labelled, inputs, options, random, is_training)
    if kind == "s2abel-asm":
        return _sources(labelled, inputs, options, random)
    return _entities(labelled, inputs, options, random, kind == "s2abel-dr")


def _loss(model: Model, inputs: Inputs, batch: Sequence[Example]) -> Tensor:
    if isinstance(model, DenseRetrieval):
        cells = model.encoder([inputs.sequence("dr", one.cell) for one in batch])
        entities = [one.other for one in batch] + [one.negative or {} for one in batch]
        right, wrong = model.entity_encoder([inputs.sequence("entity", one) for one in entities]).chunk(2)
        return functional.triplet_margin_loss(cells, right, wrong, margin=1)
    logits = model.head(model.encoder([inputs.sequence(model.layout, one.cell | one.other) for one in batch])).float()
    labels = torch.tensor([int(one.label) for one in batch], device=logits.device)
    if model.outputs > 1:
        return functional.cross_entropy(logits, labels)
    return functional.binary_cross_entropy_with_logits(logits[:, 0], labels.float())


def fit(
    kind: str,
    labelled: LabelledShard,
    validation: LabelledShard | None,
    given: Training,
    device: str,
    checkpoints: Checkpoints,
    out: Path,
) -> None:
    """The mentions have their gold types."""
    options = given.or_else(**PAPER)
    options.check_without(tuple(ABLATIONS))
    if options.max_tokens < 48:
        raise TabelError("--max-tokens must be at least 48, to leave room for each of S2abEL's fields")
    torch.manual_seed(options.seed)
    model = on_device(MODELS[kind](options), device)
    inputs = model.inputs(labelled.shard)
    examples = _examples(kind, labelled, inputs, options, True)
    if not examples:
        raise TabelError(f"{kind} has nothing to learn from: the training papers lack its labels")
    held = _examples(kind, validation, model.inputs(validation.shard), options, False) if validation else []
    held = Random(0).sample(held, min(_VALIDATION_EXAMPLES, len(held)))

    def validation_loss() -> float:
        batches = (held[at : at + options.batch_size] for at in range(0, len(held), options.batch_size))
        return sum(float(_loss(model, inputs, batch)) * len(batch) for batch in batches) / len(held)

    lengths = [min(sum(map(len, (one.cell | one.other).values())), options.max_tokens) for one in examples]
    plan = Plan(kind, options.epochs, options.batch_size, options.rate, options.seed, weight_decay=0.01)
    train(
        model,
        lambda batch: _loss(model, inputs, [examples[at] for at in batch]),
        lengths,
        plan,
        checkpoints,
        validation_loss if held else None,
    )
    seen = [paper for one in (labelled, validation) if one for paper in one.shard.papers["paper_id"]]
    store(out, kind, {"options": options.to_json(), "trained_on": seen}, model, model.encoder)
