"""Link the cells of tables to the entities of a knowledge base."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabel_cli.errors import TabelError

if TYPE_CHECKING:
    from tabel_cli.api.linking import index, link

__version__ = "0.1.1"
__all__ = ["TabelError", "index", "link"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `tabel --help` does not wait for polars and numba.
    if name in __all__:
        return getattr(import_module("tabel_cli.api.linking"), name)
    raise AttributeError(name)
