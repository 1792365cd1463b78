"""What a case is, and the KB and the lexicon that cases share.

In that KB, every word's rarity is 1, but for those in `RARITY`.
"""

from dataclasses import dataclass, field
from functools import cache
from math import log, sqrt

import numpy as np
from safetensors.numpy import load_file

from tabel_cli.kb.embedding import SHIPPED

RARITY = {"old": 0.5}
UNKNOWN = "zzqx"  # the one word that the KB lacks
KB = {
    "e-sox": {"name": "Boston Red Sox", "aliases": ["BoSox"], "description": "baseball 1901", "types": ["team"]},
    "e-city": {"name": "Boston", "description": "city"},
    "e-fallen": {"name": "Fallen"},
    "e-album": {"name": "Fallen (album)"},
    "e-camera": {"name": "Canon EOS 450D"},
    "e-cubs": {"name": "2009 Chicago Cubs season", "description": "baseball record", "types": ["season"]},
    "e-bears": {"name": "2010 Chicago Bears season", "description": "football record chicago", "types": ["season"]},
}  # the most popular first
SIZE = len(KB) + 1  # one more entity holds the cases' other words
# Profiles, each as the value of its first 16 axes and of its next 16.
PROFILES, EXPECTED_PROFILE = {"e-cubs": (10, 0), "e-bears": (6, 8)}, (2, 4)
SOX, CUBS, BEARS = "baseball 1901 team", "baseball record season", "football record chicago season"
CUBS_NAME = "2009 chicago cubs season"
# The lexicon, in logarithms. `lexicon.py` names the columns.
WORDS = {
    "north": (6, 2, 1, 3, 0.5, 4),
    "iran": (3, 0, 0, 0, 0, 0),
    "iraq": (2, 4, 0, 0, 0, 0),
    "port": (1, 2.5, 0, 0, 0, 0),
}
PAIRS = {("north", "south"): (0.5, 3), ("iran", "iraq"): (0.75, 2), ("bill", "william"): (2, 0)}
RARE_WORDS = ["portland"]  # met, but too seldom to have figures


@dataclass
class Case:
    """`candidates` has each mention's, best first, by its (row, col). `values` are those of the pair `at`."""

    rows: list[list[str]]
    candidates: dict[tuple[int, int], dict[str, float]]
    values: dict[str, float]
    at: int = 0
    headers: list[str] = field(default_factory=list)
    title: str = ""
    mention: str | None = None  # where the first is not its whole cell
    kb: dict[str, dict] | None = None  # its own, in place of `KB`


def cell(text, *entities, row=(), header="", title="", mention=None, **values):
    """One mention, and the values of its first candidate."""
    scores = {entity: 0.5 / rank for rank, entity in enumerate(entities, 1)}
    return Case([[text, *row]], {(0, 0): scores}, values, 0, [header], title, mention)


@cache
def _vectors():
    tensors, pieces = load_file(SHIPPED / "pieces.safetensors"), (SHIPPED / "pieces.txt").read_text("utf-8")
    return dict(zip(pieces.split("\n"), tensors["vectors"] * tensors["scales"][:, None], strict=False))


def cosine(*texts):
    """Of two texts whose words are each one piece."""
    left, right = (sum(_vectors()[word].astype(float) for word in text.split()) for text in texts)
    return left @ right / np.linalg.norm(left) / np.linalg.norm(right)


def named(*names):
    """A KB whose names are its ids, but for a prefix."""
    return {f"e:{name}": {"name": name} for name in names}


def pair(text, *names, others=(), **values):
    """One mention, and the values of the first of its candidates. The KB has just them and the `others`."""
    scores = {f"e:{name}": 0.5 / rank for rank, name in enumerate(names, 1)}
    return Case([[text]], {(0, 0): scores}, values, kb=named(*names, *others))


def _runs(text):
    words = [f" {word} " for word in text.lower().split()]
    return {word[at : at + size] for word in words for size in (2, 3) for at in range(len(word) - size + 1)}


def letters_cosine(text, name, kb):
    """`kb` has all the KB's names."""

    def weight(runs):
        return sum((1 + log((len(kb) + 20) / (sum(run in _runs(one) for one in kb) + 3))) ** 2 for run in runs)

    return weight(_runs(text) & _runs(name)) / sqrt(weight(_runs(text)) * weight(_runs(name)))
