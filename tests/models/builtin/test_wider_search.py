import numpy as np
import polars as pl
import pytest

from tabel_cli import Linker
from tabel_cli.kernels import Lists
from tabel_cli.models.builtin.wider_search import by_row
from tabel_cli.models.protocols import Scored

KB = pl.DataFrame({"id": ["a", "b", "c"], "name": ["Alder", "Birch", "Cedar"], "code": ["kx1", "mq22", "zt333"]})
LOST = pl.DataFrame({"tree": ["Cedrus"], "note": ["zt333"]})
KNOWN = pl.DataFrame({"tree": ["Alder", "Birch"], "code": ["kx1", "mq22"]})


@pytest.mark.parametrize("others", [{}, {"known": KNOWN}])
def test_a_rare_value_finds_its_entity_whatever_other_tables_show(others):
    linker = Linker(KB)
    [shard] = linker.shards({"lost": LOST} | others, columns=["tree"])
    entities = [0, 1] if others else []
    candidates = Lists.grouped([1 + entity for entity in entities], entities, len(shard.mentions))
    found = by_row(shard, linker.index, Scored(candidates, np.full(len(entities), 0.9, np.float32)))
    assert found.candidates.between(0, 1).items.tolist() == [2]
