"""Static embeddings: a text's vector is the sum of its word pieces' vectors."""

from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from tokenizers.models import WordPiece

from tabel_cli.fingerprints import content_digest
from tabel_cli.kb import profiles
from tabel_cli.kernels import Array, Lists, frozen, kernel, spread, starts_of

SHIPPED = Path(__file__).parent.parent / "shipped" / "embedding"
FILES = ("pieces.safetensors", "pieces.txt")
UNIT = 254  # the length of a stored vector; no entry of a unit vector comes near a half, so they fit int8
_UNKNOWN = "[UNK]"


class Embedding:
    def __init__(self, folder: Path) -> None:
        tensors = load_file(folder / FILES[0])
        self._model = WordPiece.from_file(str(folder / FILES[1]), unk_token=_UNKNOWN)
        self._vectors = frozen(tensors["vectors"] * tensors["scales"][:, None], np.float32)
        self._frequency = tensors["frequency"]
        self.width: int = self._vectors.shape[1]

    def pieces(self, words: pl.Series) -> Lists:
        lengths: list[int] = []
        ids: list[int] = []
        for word in words:
            tokens = self._model.tokenize(word)
            lengths.append(len(tokens))
            ids += [token.id for token in tokens]
        pieces = Lists(starts_of(lengths), frozen(ids, np.int32))
        return pieces.where(pieces.items != self._model.token_to_id(_UNKNOWN))

    def frequency(self, pieces: Lists) -> Array:
        """The share of English texts that hold each word. A word of several pieces is rare."""
        return np.where(pieces.lengths == 1, pieces.reduce(np.maximum, self._frequency[pieces.items]), 0)

    def embed(self, texts: Lists, pieces: Lists, limit: int = 64) -> Array:
        """(texts, width) int8, from the first `limit` words of each. `pieces` has a list for each word id."""
        out = np.zeros((len(texts.starts) - 1, self.width), np.int8)

        def fill(first: int, last: int) -> None:
            _embed(first, last, texts, pieces, self._vectors, limit, np.zeros(self.width, np.float32), out)

        spread(fill, len(out))
        return out


def embedding_digest(folder: Path = SHIPPED) -> str:
    """Of the vectors and the profile maps. A model suits only the indexes that were built with its own."""
    return content_digest([folder / name for name in (*FILES, profiles.FILE)])


_loaded: dict[str, Embedding] = {}


def embedding_in(folder: Path) -> Embedding:
    """Indexes of one release hold copies of the same files, which are loaded once."""
    digest = content_digest([folder / name for name in FILES])
    if digest not in _loaded:
        _loaded[digest] = Embedding(folder)
    return _loaded[digest]


@kernel
def _embed(
    first: int, last: int, texts: Lists, pieces: Lists, vectors: Array, limit: int, total: Array, out: Array
) -> None:
    for text in range(first, last):
        for at in range(texts.starts[text], min(texts.starts[text + 1], texts.starts[text] + limit)):
            word = texts.items[at]
            for piece in range(pieces.starts[word], pieces.starts[word + 1]):
                vector = vectors[pieces.items[piece]]
                for axis in range(len(total)):
                    total[axis] += vector[axis]
        squares = 1e-12
        for axis in range(len(total)):
            squares += total[axis] * total[axis]
        scale = UNIT / np.sqrt(squares)
        for axis in range(len(total)):
            out[text, axis] = max(-127.0, min(127.0, np.rint(total[axis] * scale)))
            total[axis] = 0
