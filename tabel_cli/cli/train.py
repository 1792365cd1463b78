"""`tabel train` and `tabel encode`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tabel_cli.cli import options as shared
from tabel_cli.errors import TabelError

app = typer.Typer()
_PAPERS = "  [default: the paper's]"
Pooling = Annotated[str, Option(help="How the entity encoder pools: mean, or cls as BLINK does.")]
EntityTokens = Annotated[int, Option(help="The most tokens of an entity.")]
Vectors = Annotated[
    Path | None, Option(help="Entity vectors made elsewhere, as .npy or safetensors, in the KB's order.")
]


def _training(
    encoder: Annotated[str | None, Option(help="A transformers model: its name or folder." + _PAPERS)] = None,
    epochs: Annotated[int | None, Option(help="Passes over the examples." + _PAPERS)] = None,
    batch_size: Annotated[int | None, Option(help="Examples in a step." + _PAPERS)] = None,
    rate: Annotated[float | None, Option(help="The learning rate." + _PAPERS)] = None,
    max_tokens: Annotated[int | None, Option(help="The context length." + _PAPERS)] = None,
    max_mentions: Annotated[int | None, Option(help="Train on at most so many cells.")] = None,
    negatives: Annotated[int, Option(help="The most wrong candidates or sources for each cell.")] = 50,
    seed: Annotated[int, Option(help="The random seed.")] = 42,
    without: Annotated[list[str] | None, Option(help="A kind of context to leave out. Repeatable.")] = None,
    variant: Annotated[str, Option(help="RoCEL's warm-up: none, R-C, R-S or R-SC.")] = "R-C",
    column_encoder: Annotated[str, Option(help="RoCEL: set or attention.")] = "set",
    row_encoder: Annotated[str, Option(help="RoCEL: attention or set.")] = "attention",
    layout: Annotated[str, Option(help="RoCEL and llm: one-row, one-column, cross or multi-row.")] = "one-row",
    rerank: Annotated[int, Option(help="RoCEL: how many candidates it reranks.")] = 20,
    cell_scores: Annotated[
        bool, Option("--cell-scores", help="RoCEL: add the scores of `disambiguate` to its own.")
    ] = False,
    entity_encoder: Annotated[str | None, Option(help="RoCEL: the model for entities.  [default: --encoder]")] = None,
    entity_pooling: Pooling = "mean",
    entity_tokens: EntityTokens = 128,
    entity_vectors: Vectors = None,
    column_types: Annotated[
        Path | None, Option(help="RoCEL: TURL's column-type file.  [default: the KB's types]")
    ] = None,
    table_format: Annotated[str, Option(help="llm: text, json, markdown or html.")] = "text",
    task: Annotated[str, Option(help="llm: generate or rerank.")] = "generate",
) -> Any:
    given: dict[str, Any] = locals() | {"without": tuple(without or ())}
    from tabel_cli.models.options import Training

    return Training(**given)


@shared.command(app, "train", options=_training, execution=shared.execution_options)
def train(
    model: Annotated[str, Argument(help="builtin, rocel, llm, s2abel-ctc, s2abel-asm, s2abel-dr or s2abel-ed.")],
    out: Annotated[Path, Option("--out", "-o", help="The model's folder. A killed run goes on from what is there.")],
    options: Any,
    execution: Any,
    fold: Annotated[str | None, Option(help="Papers: leave this topic out, to test on it.")] = None,
    decisions: shared.Decisions = None,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Train a model on the workspace's labels and decisions."""
    from tabel_cli.models.saved import describe
    from tabel_cli.runner import training
    from tabel_cli.runner.runs import Request

    request = Request(kb=shared.kb_input(kb), decisions=decisions or ())
    training.train(workspace, model, out, options, fold, request, execution)
    check = describe(out).get("check")
    if check:
        print("Right, of {cells:,} held-out cells: {right_before:,} before, {right_after:,} after".format_map(check))
    if check and not check["is_adapted"]:
        print(f"{out}: nothing was learnt that clearly helps, so it holds the shipped model, unchanged")
    else:
        print(f"{out}: use it with --model {out}")


@shared.command(app, "encode", execution=shared.execution_options)
def encode(
    model: Annotated[Path, Argument(help="A RoCEL model; or with --encoder, a new folder for `retrieve --model`.")],
    execution: Any,
    encoder: Annotated[str | None, Option(help="A transformers model: its name or folder.")] = None,
    entity_pooling: Pooling = "mean",
    entity_tokens: EntityTokens = 128,
    entity_vectors: Vectors = None,
    kb: shared.KB = None,
    workspace: shared.Workspace = shared.WORKSPACE,
) -> None:
    """Encode all the KB's entities with a transformer."""
    from tabel_cli.models.options import Training
    from tabel_cli.runner import training

    if entity_vectors and not encoder:
        raise TabelError("--entity-vectors needs --encoder, the model that encodes mentions into the same space")
    options = Training(
        entity_encoder=encoder,
        entity_pooling=entity_pooling,
        entity_tokens=entity_tokens,
        entity_vectors=entity_vectors,
    )
    left = training.encode(workspace, model, options if encoder else None, shared.kb_input(kb), execution)
    print(f"{left} shard(s) are still to encode" if left else f"{model}: every entity is encoded")
