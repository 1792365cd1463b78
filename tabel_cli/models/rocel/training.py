"""Warm up the column encoder, train for linking, and calibrate on tables that were held out."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import fingerprint
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, starts_of
from tabel_cli.models.labelled import LabelledShard, best_threshold
from tabel_cli.models.neural.encoder import on_device
from tabel_cli.models.neural.loop import Checkpoints, Plan, train
from tabel_cli.models.neural.storage import store
from tabel_cli.models.options import Training
from tabel_cli.models.protocols import Scored
from tabel_cli.models.rocel.calibration import Calibration
from tabel_cli.models.rocel.entity_vectors import EntityVectors
from tabel_cli.models.rocel.model import RoCEL
from tabel_cli.models.rocel.reranker import KIND, columns_of, evidence, shortlist
from tabel_cli.models.rocel.serialise import Mention, Serialiser, mentions_of
from tabel_cli.models.rocel.warm_up import column_types, read_column_types, warm_up

PAPER = {"encoder": "google-bert/bert-large-uncased", "epochs": 4, "batch_size": 16, "max_tokens": 32, "rate": 2e-5}
ABLATIONS = ("metadata", "headers", "row", "column")
_SET = 8  # a training step sees a column in pieces of this many mentions
_HELD_OUT = 10  # one table in so many
_MOST_HELD_OUT = 4000  # mentions


class Piece(NamedTuple):
    """Some mentions of one column."""

    mentions: list[Mention]
    answers: Lists
    candidates: Scored
    has_label: Array
    types: list[str]


def _pieces(shards: Iterable[LabelledShard], options: Training) -> tuple[list[Piece], list[Piece]]:
    """Those to train on, and those to validate and calibrate on."""
    random, listed = Random(options.seed), read_column_types(options)
    sides: tuple[list[Piece], list[Piece]] = [], []
    for labelled in shards:
        mentions, scored = mentions_of(labelled.shard), shortlist(labelled.shard, options)
        has_label = labelled.has_label
        answers = labelled.answers.where(labelled.answers.items >= 0)
        for column in columns_of(labelled.shard):
            is_held = int(fingerprint(mentions[column[0]].table["table_id"]), 16) % _HELD_OUT == 0
            types = column_types(labelled, column, listed) if "C" in options.variant else []
            random.shuffle(column)
            for part in np.array_split(column, -(-len(column) // _SET)):
                if has_label[part].any():
                    sides[is_held].append(
                        Piece(
                            [mentions[at] for at in part], answers.take(part), scored.take(part), has_label[part], types
                        )
                    )
    budget = options.max_mentions or 1 << 62
    for side, most in zip(sides, (budget, min(budget // 4 + _SET, _MOST_HELD_OUT)), strict=True):
        random.shuffle(side)
        del side[int(np.searchsorted(np.cumsum([len(piece.mentions) for piece in side]), most)) + 1 :]
    return sides


def _joined(lists: Sequence[Lists]) -> Lists:
    return Lists(
        starts_of(np.concatenate([one.lengths for one in lists])), np.concatenate([one.items for one in lists])
    )


def _loss(model: RoCEL, serialiser: Serialiser, vectors: EntityVectors, batch: Sequence[Piece]) -> Tensor:
    """Softmax cross-entropy over all the batch's entities: each mention's hard negatives, and the other mentions'."""
    answers, candidates = _joined([one.answers for one in batch]), _joined([one.candidates.candidates for one in batch])
    entities = np.unique(np.concatenate([answers.items, candidates.items[candidates.ranks <= model.options.negatives]]))
    queries = model(serialiser, [one.mentions for one in batch])
    with torch.autocast(queries.device.type, enabled=False):
        logits = queries.float() @ torch.from_numpy(vectors[entities]).to(queries.device).T
    right = np.zeros(logits.shape, bool)
    right[answers.owners, np.searchsorted(entities, answers.items)] = True
    in_kb = torch.from_numpy(answers.lengths > 0).to(logits.device)
    logits, wrong = logits[in_kb], ~torch.from_numpy(right).to(logits.device)[in_kb]
    return (logits.logsumexp(1) - logits.masked_fill(wrong, -torch.inf).logsumexp(1)).mean()


@torch.no_grad()
def _calibrate(
    model: RoCEL, serialiser: Serialiser, vectors: EntityVectors, pieces: Sequence[Piece]
) -> tuple[Calibration, float]:
    queries = model(serialiser, [one.mentions for one in pieces]).cpu().numpy()
    answers, has_label = _joined([one.answers for one in pieces]), np.concatenate([one.has_label for one in pieces])
    scored = Scored(
        _joined([one.candidates.candidates for one in pieces]),
        np.concatenate([one.candidates.scores for one in pieces]),
    )
    found = evidence(queries, scored.where(has_label[scored.candidates.owners]), vectors)
    calibration = Calibration.fit(found, found.candidates.among(answers))
    return calibration, best_threshold([(Scored(found.candidates, calibration.scores(found)), answers, has_label)], 0.4)


def fit(
    shards: Iterable[LabelledShard], index: Index, given: Training, device: str, checkpoints: Checkpoints, out: Path
) -> None:
    options = given.or_else(**PAPER)
    options = options.or_else(entity_encoder=options.encoder)
    options.check_without(ABLATIONS)
    vectors = EntityVectors(index, options, device)
    width = vectors.shape[1]
    torch.manual_seed(options.seed)
    model = on_device(RoCEL(options, width), device)
    pieces, held = _pieces(shards, options)
    linked, held_linked = ([one for one in side if len(one.answers.items)] for side in (pieces, held))
    if not linked:
        raise TabelError("there is nothing to learn from: no training table has a link to an entity of this KB")
    serialiser = Serialiser(model.encoder, options, [mention for one in pieces + held for mention in one.mentions])
    needed = [own for one in linked + held for own in (one.answers, one.candidates.candidates)]
    vectors.ensure(np.concatenate([own.items[own.ranks <= options.negatives] for own in needed]))

    if options.variant != "none" and model.pools_columns:
        with torch.no_grad():
            rows = model.rows(serialiser, [mention for one in pieces for mention in one.mentions]).cpu()
        warm_up(model, rows.split([len(one.mentions) for one in pieces]), [one.types for one in pieces], checkpoints)

    def loss(batch: Sequence[Piece]) -> Tensor:
        return _loss(model, serialiser, vectors, batch)

    def validation_loss() -> float:
        return float(np.mean([float(loss(held_linked[at : at + 8])) for at in range(0, len(held_linked), 8)]))

    sizes = [len(one.mentions) for one in linked]
    plan = Plan(
        "link",
        options.epochs,
        options.batch_size,
        options.rate,
        options.seed,
        validate_every=max(300, sum(sizes) // options.batch_size // 2),
    )
    train(
        model,
        lambda batch: loss([linked[at] for at in batch]),
        [0] * len(linked),
        plan,
        checkpoints,
        validation_loss if held_linked else None,
        sizes,
    )
    calibration, threshold = _calibrate(model, serialiser, vectors, held if held_linked else pieces)
    description = {"options": options.to_json(), "vectors": vectors.identity, "width": width}
    store(out, KIND, description | {"calibration": calibration.weights, "threshold": threshold}, model, model.encoder)
