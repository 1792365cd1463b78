"""Distil a sentence encoder into one vector per word piece, so that embedding a text is a sum."""

from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.numpy import save_file
from torch.nn.functional import cosine_similarity, embedding_bag, normalize

from tabel_cli import text
from tabel_cli.models.neural.encoder import Encoder
from tabel_cli.progress import track

WIDTH = 128
TEXT_TOKENS = 48
EPOCHS = 8
BATCH = 1024


def distil(entities: pl.DataFrame, teacher_name: str, folder: Path) -> None:
    """Fit the piece vectors so that their sums point where the teacher's vectors of names and descriptions do."""
    torch.manual_seed(0)
    teacher = Encoder(teacher_name, "mean")
    described = entities.select(pl.concat_str("name", "description", separator=". ")).to_series().drop_nulls()
    texts = pl.concat([described, entities["name"]])
    pieces = teacher.tokenize(texts.to_list())
    targets = normalize(teacher.encode([teacher.wrap(pieces[one], TEXT_TOKENS) for one in texts]))
    mean = targets.mean(0)
    axes = torch.linalg.eigh(torch.cov(targets.T)).eigenvectors.flip(1)[:, :WIDTH]
    targets = (targets - mean) @ axes

    plain = text.split(texts).list.join(" ").to_list()
    pieces = teacher.tokenize(plain)
    bags = [torch.tensor(pieces[one][: TEXT_TOKENS - 2], dtype=torch.long) for one in plain]
    size = len(teacher.tokenizer)
    frequency = torch.cat([bag.unique() for bag in bags]).bincount(minlength=size).add(0.1) / len(bags)
    alone = normalize(teacher.encode([teacher.wrap([piece], 3) for piece in range(size)]))
    # Pieces that the texts lack keep this start: their own vector, weighed down if they are common.
    start = normalize((alone - alone.mean(0)) @ axes) * (0.02 / (0.02 + frequency))[:, None]
    vectors = torch.nn.Parameter(start)
    optimizer = torch.optim.Adam([vectors], lr=0.004, fused=True)
    with track("distil", EPOCHS, "epochs") as advance:
        for epoch in range(EPOCHS):
            optimizer.param_groups[0]["lr"] = 0.004 * (1 - epoch / EPOCHS)
            for batch in torch.randperm(len(bags)).split(BATCH):
                chosen = [bags[at] for at in batch.tolist()]
                offsets = torch.tensor([0, *map(len, chosen[:-1])]).cumsum(0)
                sums = embedding_bag(torch.cat(chosen), vectors, offsets, mode="sum")
                optimizer.zero_grad()
                (1 - cosine_similarity(sums, targets[batch])).mean().backward()
                optimizer.step()
            advance(1)

    table = np.ascontiguousarray(vectors.detach().numpy())
    scales = np.abs(table).max(1) / 127
    folder.mkdir(parents=True, exist_ok=True)
    tensors = {"vectors": np.rint(table / scales[:, None]).astype(np.int8), "scales": scales}
    save_file(tensors | {"frequency": frequency.numpy()}, folder / "pieces.safetensors")
    names = teacher.tokenizer.convert_ids_to_tokens(range(size))
    (folder / "pieces.txt").write_text("\n".join(names) + "\n", encoding="utf-8")
