from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from worlds import EXAMPLES

import tabel_cli

KB = pl.DataFrame({"sku": [7, 8], "title": ["Alder Lane", "Birch Road"]})
COLUMNS = {"id_column": "sku", "name_column": "title"}
TABLE = {"place": ["Birch Road", None, "alder lane"], "size": [1.5, 2.0, None]}


def test_it_gives_the_commands_links_and_leaves_no_files(tabel):
    links = tabel_cli.link(EXAMPLES / "trips.csv", str(EXAMPLES / "places.csv"))
    assert not list(Path().iterdir())
    assert_frame_equal(links, tabel.link(EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv"))


@pytest.mark.parametrize(
    "frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda data: pl.DataFrame(data).to_arrow()]
)
def test_frames_keep_their_row_numbers(frame):
    links = tabel_cli.link(frame(TABLE), KB, **COLUMNS)
    assert links.select("row", "entity_id").rows() == [(0, "8"), (2, "7")]


def test_named_frames_and_a_built_index():
    index = tabel_cli.index(KB, "index", **COLUMNS)
    links = tabel_cli.link({"may": pl.DataFrame(TABLE), "june": pl.DataFrame(TABLE)}, index, columns="place")
    assert links["table_id"].to_list() == ["may", "may", "june", "june"]


def test_a_fault_is_a_tabel_error():
    with pytest.raises(tabel_cli.TabelError, match='no column "name"'):
        tabel_cli.link(pl.DataFrame(TABLE), KB)
