"""The kinds of model: which stages and tables each serves, and how it is loaded."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from tabel_cli.errors import TabelError
from tabel_cli.fingerprints import content_digest, fingerprint
from tabel_cli.models.saved import describe


class Kind(NamedTuple):
    module: str  # it has `load(folder, manifest, device)`
    stages: tuple[str, ...]
    papers: bool | None = None  # whether its tables have a paper; None for both sorts
    thread_safe: bool = False


_SCORING = ("disambiguate", "link-rows-cols")
KINDS = {
    "builtin": Kind("models.builtin.ranker", _SCORING, papers=False, thread_safe=True),
    "builtin-papers": Kind(
        "papers.builtin.model", ("classify-cells", "match-sources", *_SCORING), papers=True, thread_safe=True
    ),
    "s2abel-ctc": Kind("papers.s2abel.models", ("classify-cells",), papers=True),
    "s2abel-asm": Kind("papers.s2abel.models", ("match-sources",), papers=True),
    "s2abel-dr": Kind("papers.s2abel.models", ("retrieve",), papers=True),
    "s2abel-ed": Kind("papers.s2abel.models", ("disambiguate",), papers=True),
    "rocel": Kind("models.rocel.reranker", ("link-rows-cols", "retrieve")),
    "llm": Kind("models.rocel.llm", ("link-rows-cols",)),
    "entity-vectors": Kind("models.rocel.dense", ("retrieve",)),
}


def kind_of(folder: Path) -> Kind:
    name = describe(folder)["kind"]
    if name not in KINDS:
        raise TabelError(f'{folder}: this tabel knows no model of kind "{name}"; upgrade tabel')
    return KINDS[name]


def model_module(name: str) -> Any:
    """Import a module that may need the `neural` extra."""
    try:
        return import_module(f"tabel_cli.{name}")
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "transformers"):
            raise
        raise TabelError(
            'this model needs PyTorch and transformers: run pip install ".[neural]" in tabel\'s folder'
        ) from error


def load_model(folder: Path, device: str = "auto") -> Any:
    return _load(folder, fingerprint(describe(folder)), device)


@lru_cache(maxsize=8)
def _load(folder: Path, digest: str, device: str) -> Any:
    manifest = describe(folder)
    if content_digest([folder / name for name in manifest["files"]]) != manifest["content"]:
        raise TabelError(f"{folder}: its files are damaged or half written; copy or train it again")
    return model_module(kind_of(folder).module).load(folder, manifest, device)
