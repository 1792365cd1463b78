"""A BERT-like encoder over token sequences, with optional segment embeddings."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from tabel_cli.errors import TabelError
from tabel_cli.models.neural.int8 import has_fast_int8, quantise
from tabel_cli.progress import track

Pooling = Literal["cls", "mean"]
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}  # small batches stay in a processor's cache
_INT8_TOKENS = 512
M = TypeVar("M", bound=nn.Module)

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


def pretrained_model(loader: Any, name: str | Path, dtype: torch.dtype) -> Any:
    """With PyTorch's own layers: on a GPU, transformers would fetch native kernels from the Hub, and run them."""
    return pretrained(loader, name, dtype=dtype, use_kernels=False)


@contextmanager
def gpu_room(what: str, remedy: str = "use a smaller --encoder") -> Iterator[None]:
    """Around work that a smaller batch would not make fit."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise TabelError(f"the GPU has no room for {what}; {remedy}, or use --device cpu") from None


def on_device(module: M, device: str) -> M:
    with gpu_room("the model"):
        return module.to(choose_device(device))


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


@contextmanager
def _across_cores() -> Iterator[Any]:
    """A `map` that gives each core a batch of its own, which is quicker than sharing each small product out."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def _first_token_only(attention: nn.Module, inputs: Any, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return outputs[0][:, :1], *outputs[1:]


class Encoder(nn.Module):
    """Maps each token sequence to one vector."""

    def __init__(self, source: str | Path, pooling: Pooling, segments: int = 0, *, weights: bool = True) -> None:
        """Without `weights`, only the shape is read from `source`; a saved model then fills them in."""
        super().__init__()
        self.tokenizer = pretrained(transformers.AutoTokenizer, source)
        if weights:
            self.bert = pretrained_model(transformers.AutoModel, source, torch.float32)
        else:
            self.bert = transformers.AutoModel.from_config(pretrained(transformers.AutoConfig, source))
        if self.tokenizer.cls_token_id is None or self.tokenizer.sep_token_id is None:
            raise TabelError(f'"{source}" is not a BERT-like encoder: its tokenizer has no start or separator token')
        self.pooling, self._is_int8 = pooling, False
        if pooling == "cls" and self.bert.config.model_type == "bert":  # after the last attention, only [CLS] matters
            self.bert.encoder.layer[-1].attention.register_forward_hook(_first_token_only)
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
        batches = list(length_batches(sequences, BATCH_TOKENS[self.device.type]))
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

    def for_prediction(self) -> "Encoder":
        """Switch to 8-bit layers where the CPU is quick at them. The encoder can then no longer learn or be saved."""
        if has_fast_int8(self.device):
            quantise(self.bert)
            self._is_int8 = True
        return self.eval()

    @torch.no_grad()
    def _predict(self, sequences: Sequence[Tokens]) -> Tensor:
        try:
            with nullcontext() if self._is_int8 else mixed_precision(self.device):
                return self._pool(sequences).cpu()
        except torch.OutOfMemoryError:
            if len(sequences) == 1:
                raise TabelError("the GPU has no room for even one input; use --device cpu") from None
        half = len(sequences) // 2
        return torch.cat([self._predict(sequences[:half]), self._predict(sequences[half:])])

    def encode(self, sequences: Sequence[Tokens]) -> Tensor:
        """Vectors for prediction, on the CPU. Each distinct sequence is encoded once."""
        places: dict[Tokens, int] = {}
        order = [places.setdefault(sequence, len(places)) for sequence in sequences]
        distinct = list(places)
        vectors = torch.empty(len(distinct), self.width)
        batches = list(length_batches(distinct, _INT8_TOKENS if self._is_int8 else BATCH_TOKENS[self.device.type]))
        was_training = self.training
        self.eval()
        mapping = _across_cores() if self._is_int8 else nullcontext(map)
        with mapping as each, track("encode", len(distinct), "texts") as advance:
            found = each(self._predict, ([distinct[at] for at in batch] for batch in batches))
            for batch, own in zip(batches, found, strict=True):
                vectors[batch] = own
                advance(len(batch))
        self.train(was_training)
        return vectors[order]
