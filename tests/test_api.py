from concurrent.futures import ThreadPoolExecutor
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


@pytest.mark.parametrize("series", [pl.Series, pd.Series])
def test_a_series_and_a_column_number(series):
    assert tabel_cli.link(series(TABLE["place"]), KB, columns=0, **COLUMNS)["entity_id"].to_list() == ["8", "7"]


def test_a_pandas_index_is_data_unless_it_only_numbers_the_rows():
    table, kb = pd.DataFrame(TABLE).set_index("place"), KB.to_pandas().set_index("sku")
    assert tabel_cli.link(table, kb, **COLUMNS).select("row", "col", "entity_id").rows() == [(0, 1, "8"), (2, 1, "7")]
    assert tabel_cli.link(pd.DataFrame(TABLE).iloc[[2]], kb, **COLUMNS).select("row", "col").rows() == [(0, 0)]


def test_layouts():
    found = tabel_cli.link(pl.DataFrame(TABLE), KB, layout="candidates", **COLUMNS)
    assert found.filter(rank=1)["entity_id"].to_list() == ["8", "7"]
    with pytest.raises(tabel_cli.TabelError, match="choose from links, table, candidates"):
        tabel_cli.link(pl.DataFrame(TABLE), KB, layout="wide")


@pytest.mark.parametrize("workspace", [None, "work"])
def test_decisions_as_a_frame(workspace):
    decisions = pd.DataFrame({"mention": ["Birch Road", "Alder Lane"], "entity_id": [7, None]})
    links = tabel_cli.link(pl.DataFrame(TABLE), KB, decisions=decisions, workspace=workspace, **COLUMNS)
    assert links["entity_id", "status"].rows() == [("7", "decided"), (None, "decided")]


def test_a_workspace_resumes_frames_and_leaves_the_users_files_alone(caplog):
    Path("proj/frames").mkdir(parents=True)
    Path("proj/frames/table.parquet").write_text("mine")
    links = tabel_cli.link(pl.DataFrame(TABLE), KB, workspace="proj", **COLUMNS)
    caplog.clear()
    with caplog.at_level("INFO", "tabel"):
        assert_frame_equal(tabel_cli.link(pl.DataFrame(TABLE), KB, workspace="proj", **COLUMNS), links)
    assert caplog.messages == ["ingest: reading the tables"]
    assert [path.read_text() for path in Path("proj/frames").iterdir()] == ["mine"]


def test_calls_that_share_a_workspace_each_get_their_own_links():
    def link(name):
        return tabel_cli.link(pl.DataFrame({"place": [name]}), KB, workspace="work", **COLUMNS)["entity_id"].item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(link, ["Alder Lane", "Birch Road"] * 2)) == ["7", "8"] * 2


def test_a_model_is_trained_from_python():
    files = EXAMPLES / "turl.jsonl", EXAMPLES / "wiki.csv"
    model = tabel_cli.train(*files, "model")
    assert (model / "tabel-model.json").exists()
    assert tabel_cli.evaluate(*files, models=model)["cells"] == 10
