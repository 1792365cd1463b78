"""A BERT-like encoder over token sequences, with optional segment embeddings."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from tabel_cli.errors import TabelError
from tabel_cli.progress import track

Pooling = Literal["cls", "mean"]
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}  # small batches stay in a processor's cache

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...] = ()


def pretrained(loader: Any, name: str | Path, **options: Any) -> Any:
    """Call a transformers `from_pretrained`, and turn its failures into a remedy."""
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise TabelError(
            f'cannot load the model "{name}": {str(error).splitlines()[0]}\n'
            "Check its name and the connection, or give a local folder that holds it."
        ) from error


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise TabelError("--device cuda: PyTorch finds no GPU here; use --device cpu")
    return torch.device(name)


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))


def length_batches(sequences: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Positions of the sequences, shortest first, in batches of at most `budget` tokens with padding."""
    batch: list[int] = []
    for at in sorted(range(len(sequences)), key=lambda at: len(sequences[at].ids)):
        if batch and (len(batch) + 1) * len(sequences[at].ids) > budget:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


class Encoder(nn.Module):
    """Maps each token sequence to one vector."""

    def __init__(self, source: str | Path, pooling: Pooling, segments: int = 0, *, weights: bool = True) -> None:
        """Without `weights`, only the shape is read from `source`; a saved model then fills them in."""
        super().__init__()
        self.tokenizer = pretrained(transformers.AutoTokenizer, source)
        if weights:
            self.bert = pretrained(transformers.AutoModel, source, dtype=torch.float32)
        else:
            self.bert = transformers.AutoModel.from_config(pretrained(transformers.AutoConfig, source))
        if self.tokenizer.cls_token_id is None or self.tokenizer.sep_token_id is None:
            raise TabelError(f'"{source}" is not a BERT-like encoder: its tokenizer has no start or separator token')
        self.pooling = pooling
        self.width: int = self.bert.config.hidden_size
        self.max_tokens: int = min(self.tokenizer.model_max_length, self.bert.config.max_position_embeddings)
        self.segments = nn.Embedding(segments, self.bert.get_input_embeddings().embedding_dim) if segments else None
        if self.segments is not None:
            nn.init.normal_(self.segments.weight, std=0.02)
            if token_types := getattr(self.bert.embeddings, "token_type_embeddings", None):  # the segments replace them
                nn.init.zeros_(token_types.weight).requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def describe(self, folder: Path) -> None:
        """Save all but the weights."""
        self.tokenizer.save_pretrained(folder)
        self.bert.config.save_pretrained(folder)

    def marker(self, number: int) -> int:
        """A token that no text produces: BERT's `[unusedN]`, or the mask token in a vocabulary without them."""
        token = self.tokenizer.convert_tokens_to_ids(f"[unused{number}]")
        return self.tokenizer.mask_token_id if token in (None, self.tokenizer.unk_token_id) else token

    def tokenize(self, texts: Sequence[str]) -> dict[str, tuple[int, ...]]:
        """Token ids of each distinct text. A literal `[SEP]` in a cell stays text."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        options = {"add_special_tokens": False, "split_special_tokens": True, "truncation": True}
        encoded = self.tokenizer(distinct, max_length=self.max_tokens, **options)["input_ids"]
        return dict(zip(distinct, map(tuple, encoded), strict=True))

    def wrap(self, ids: Sequence[int], limit: int) -> Tokens:
        return Tokens((self.tokenizer.cls_token_id, *ids[: limit - 2], self.tokenizer.sep_token_id))

    def forward(self, sequences: Sequence[Tokens]) -> Tensor:
        """(sequences, width), in the order given. Padding is kept low by batching like lengths."""
        batches = list(length_batches(sequences, BATCH_TOKENS.get(self.device.type, 2048)))
        vectors = torch.cat([self._pool([sequences[at] for at in batch]) for batch in batches])
        return vectors[torch.tensor([at for batch in batches for at in batch]).argsort().to(self.device)]

    def _pool(self, sequences: Sequence[Tokens]) -> Tensor:
        lengths = np.array([len(sequence.ids) for sequence in sequences])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(real.shape, self.tokenizer.pad_token_id)
        ids[real] = np.concatenate([sequence.ids for sequence in sequences])
        mask = torch.from_numpy(real).to(self.device)
        embedded = self.bert.get_input_embeddings()(torch.from_numpy(ids).to(self.device))
        if self.segments is not None:
            segments = np.zeros(real.shape, np.int64)
            segments[real] = np.concatenate([sequence.segments for sequence in sequences])
            embedded = embedded + self.segments(torch.from_numpy(segments).to(self.device))
        hidden = self.bert(inputs_embeds=embedded, attention_mask=None if real.all() else mask).last_hidden_state
        if self.pooling == "cls":
            return hidden[:, 0].float()
        return (hidden.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    @torch.no_grad()
    def encode(self, sequences: Sequence[Tokens]) -> Tensor:
        """Vectors for prediction, on the CPU. Each distinct sequence is encoded once."""
        places: dict[Tokens, int] = {}
        order = [places.setdefault(sequence, len(places)) for sequence in sequences]
        distinct = list(places)
        vectors = torch.empty(len(distinct), self.width)
        pending = list(length_batches(distinct, BATCH_TOKENS.get(self.device.type, 2048)))
        was_training = self.training
        self.eval()
        with mixed_precision(self.device), track("encode", len(distinct), "texts") as advance:
            while pending:
                batch = pending.pop()
                try:
                    vectors[batch] = self._pool([distinct[at] for at in batch]).cpu()
                    advance(len(batch))
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise TabelError("the GPU has no room for even one input; use --device cpu") from None
                    pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        self.train(was_training)
        return vectors[order]
