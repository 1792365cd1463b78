import json
import shutil
from pathlib import Path

import pytest
from worlds import EXAMPLES

from tabel_cli.kb.embedding import embedding_digest
from tabel_cli.models.builtin.features import FEATURES
from tabel_cli.models.builtin.versions import FEATURE_VERSION, RENAMED
from tabel_cli.models.saved import MANIFEST, SHIPPED, describe
from tabel_cli.papers.builtin.model import load
from tabel_cli.stages.kinds import load_model

LINK = "link", EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv", "--model", "model"


def edit(folder, **changes):
    path = Path(folder) / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("kind", ["tables", "papers"])
def test_a_saved_model_records_its_features_version_and_embedding(kind):
    load_model(SHIPPED / kind).save(Path("model"))
    written = json.loads(Path("model", MANIFEST).read_text())
    assert (written["feature_version"], written["embedding"]) == (FEATURE_VERSION, embedding_digest())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"feature_version": FEATURE_VERSION + 1}, "upgrade tabel"),
        ({"feature_version": 0}, "train it again"),
        ({"embedding": "another"}, "the model was trained with another"),
    ],
)
def test_a_mismatch_is_refused(tabel, changes, message):
    load_model(SHIPPED / "tables").save(Path("model"))
    edit("model", **changes)
    assert message in tabel.error(*LINK)


def test_the_first_formats_feature_names_all_have_a_meaning_today():
    saved = describe(Path(__file__).parents[2] / "stored/format-1/model")["features"]["second"]
    renamed = {RENAMED.get(name, name) for name in saved}
    assert "rest_in_row" in saved
    assert len(renamed) == len(saved)
    assert renamed <= set(FEATURES)


def test_the_trees_of_a_first_format_model_of_papers_get_todays_names():
    load_model(SHIPPED / "papers").save(Path("new"))
    old = shutil.copytree("new", Path("old"))
    trees = (old / "cell.txt").read_text().replace("row_omitted_in_row", "row_rest_in_row")
    assert "row_rest_in_row" in trees
    (old / "cell.txt").write_text(trees)
    found = load(old, describe(old) | {"feature_version": 1}, "cpu").trees["cell"].booster.feature_name()
    assert found == load_model(Path("new")).trees["cell"].booster.feature_name()
