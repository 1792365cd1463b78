import numpy as np
import polars as pl

from tabel_cli import Linker


def test_ids_are_found_exactly_and_rows_come_in_the_order_asked():
    ids = ["a", "A", "a_b", "a b", "é", "&amp;", "?", *map(str, range(500))]
    index = Linker(pl.DataFrame({"id": ids, "name": "a b"})).index
    assert index.positions_of(pl.Series(ids[::-1])).to_list() == list(range(len(ids)))[::-1]
    assert index.positions_of(pl.Series(["A", None, "b", "&", "A"])).to_list() == [1, None, None, None, 1]
    assert index.positions_of(pl.Series([], dtype=pl.String)).to_list() == []
    assert index.take(np.array([2, -1, 0, 2]), ["id"])["id"].to_list() == ["a_b", None, "a", "a_b"]
