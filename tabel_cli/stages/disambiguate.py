"""How likely is each candidate, for this cell alone? What the candidates' scores leave over is NIL."""

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.protocols import Disambiguator
from tabel_cli.tables.shard import CELL, Shard


def disambiguate(shard: Shard, index: Index, model: Disambiguator) -> pl.DataFrame:
    return shard.mentions.select(CELL).with_columns(model.disambiguate(shard, index).ranked().columns())
