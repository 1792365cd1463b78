from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from tabel_cli import Linker, scratch


def test_linking_leaves_the_borrowed_memory_as_zeros(web):
    Linker("kb.parquet").link("tables.jsonl")
    assert scratch._spare
    assert not any(memory.any() for memory in scratch._spare)


def test_memory_that_an_error_left_dirty_is_not_lent_again():
    with pytest.raises(KeyError), scratch.borrowed((10, "i4")) as (counts,):
        counts[3] = 1
        raise KeyError
    with scratch.borrowed((10, "i4")) as (counts,):
        assert not counts.any()


def test_an_extended_array_lasts_as_long_as_a_view_of_it():
    values = scratch.Extensible(np.arange(3))
    tail = values.followed_by(np.array([7]))[2:]
    assert (values.followed_by(np.array([8, 9])).tolist(), tail.tolist()) == ([0, 1, 2, 8, 9], [2, 7])


def test_threads_get_the_answers_that_one_does(web):
    linker, names = Linker("kb.parquet"), pl.read_parquet("kb.parquet")["name"].head(80).to_list()

    def match(at):
        return linker.match(f"{names[at]}x", row={"other": names[at - 1]}).rows()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(match, range(len(names)))) == list(map(match, range(len(names))))
