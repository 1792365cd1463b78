"""What Wikipedia's names and aliases say of words: how common each is, and whether it tends to part entities."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from tabel_cli.kb.names import Counts
from tabel_cli.kernels import Array, frozen

FILE = Path(__file__).parents[2] / "shipped" / "text" / "lexicon.safetensors"
# The figures of a word: the names that have it, the descriptions that have it in lower case, and the times that it is
# what one name adds to another, or what stands in place of another word: between aliases, and between entities.
IN_NAMES, IN_PROSE, ADDED_IN_ALIASES, ADDED_IN_SIBLINGS, SWAPPED_IN_ALIASES, SWAPPED_IN_SIBLINGS = range(6)
IN_ALIASES, IN_SIBLINGS = range(2)  # the figures of two words: the times that one stands in the other's place
_BITS, _SHIFTS = 1 << 23, np.array([[0], [13], [27], [41]], np.uint64)
_STEPS = 16  # stored values for each unit of the logarithm


class Lexicon(NamedTuple):
    """Each figure is log(1 + count). Two words have the sum of their keys."""

    words: Counts
    pairs: Counts
    synonyms: Array
    named: Array  # a Bloom filter of all the words of names, however rare

    def is_named(self, keys: Array) -> Array:
        bits = _bits(keys)
        return (self.named[bits >> 3] >> (bits & 7) & 1).all(axis=0)


def _bits(keys: Array) -> Array:
    return (keys >> _SHIFTS).astype(np.int64) & (_BITS - 1)


def save(words: Counts, pairs: Counts, named: Array, path: Path = FILE) -> None:
    """The rows are plain counts, and `named` has keys."""
    bits = np.zeros(_BITS, bool)
    bits[_bits(named)] = True
    tensors: dict[str, Array] = {"named": np.packbits(bits, bitorder="little")}
    for name, (keys, rows) in {"words": words, "pairs": pairs}.items():
        tensors |= {
            f"{name}.keys": keys,
            f"{name}.rows": np.rint(_STEPS * np.log1p(rows)).clip(0, 255).astype(np.uint8),
        }
    save_file({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}, path)


@cache
def lexicon(path: Path = FILE) -> Lexicon:
    tensors = load_file(path)
    words, pairs = (
        Counts(tensors[f"{name}.keys"], tensors[f"{name}.rows"] / np.float32(_STEPS)) for name in ("words", "pairs")
    )
    aliases, siblings = pairs.rows[:-1].T
    return Lexicon(words, pairs, frozen(pairs.keys[(aliases > 1) & (aliases > siblings)], np.uint64), tensors["named"])
