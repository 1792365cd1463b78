"""Link the cells of tables to the entities of a knowledge base."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabel_cli.errors import TabelError

if TYPE_CHECKING:
    from tabel_cli.api import dedupe, evaluate, index, link, train
    from tabel_cli.linker import Linker

__version__ = "0.2.0"
__all__ = ["Linker", "TabelError", "dedupe", "evaluate", "index", "link", "train"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `tabel --help` does not wait for polars and numba.
    if name in __all__:
        return getattr(import_module("tabel_cli.linker" if name == "Linker" else "tabel_cli.api"), name)
    raise AttributeError(name)
