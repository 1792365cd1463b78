from functools import partial

import numpy as np
import polars as pl
import pytest
from models.builtin.cases import CASES
from models.builtin.cases.world import EXPECTED_PROFILE, KB, PAIRS, PROFILES, RARE_WORDS, RARITY, UNKNOWN, WORDS

from tabel_cli import Linker
from tabel_cli.kb.names import Counts
from tabel_cli.kernels import Lists, frozen, starts_of
from tabel_cli.models.builtin import lexicon
from tabel_cli.models.builtin.features import CELL_FAMILIES, FEATURES, TABLE_FAMILIES, of_cells, of_tables
from tabel_cli.models.protocols import Scored
from tabel_cli.retrieval.queries import queries_of
from tabel_cli.scratch import Extensible
from tabel_cli.tables.shard import frame_of, records
from tabel_cli.tables.table import Marked, Table
from tabel_cli.text.names import key_of


def counts(logarithms):
    """By one word, or by two."""
    keys = np.array([sum(map(key_of, np.atleast_1d(words))) % 2**64 for words in logarithms], np.uint64)
    return Counts.of(pl.DataFrame(np.expm1(list(logarithms.values()))).insert_column(0, pl.Series("key", keys)))


@pytest.fixture(scope="module", autouse=True)
def _own_lexicon(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.safetensors"
    lexicon.save(counts(WORDS), counts(PAIRS), np.array(list(map(key_of, RARE_WORDS)), np.uint64), path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lexicon, "lexicon", partial(lexicon.lexicon, path))
        yield


def profiles(halves, width):
    return frozen(np.pad(np.repeat(halves, 16, axis=1), ((0, 0), (0, width - 32))), np.int8)


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    """A real index, with rarities and profiles that are easy to reckon with."""
    texts = {text for case in CASES if not case.kb for row in (*case.rows, case.headers, [case.title]) for text in row}
    others = {"name": "others", "description": " ".join(sorted(texts)).replace(UNKNOWN, "")}
    entities = [{"id": id, "popularity": 99 - at} | one for at, (id, one) in enumerate((KB | {"e": others}).items())]
    path = tmp_path_factory.mktemp("features") / "kb.parquet"
    pl.DataFrame(entities).write_parquet(path)
    linker = Linker(path)
    index = linker.index
    index.rarity = Extensible(np.float32([RARITY.get(word, 1) for word in index.words]))
    own = profiles([PROFILES.get(one["id"], (0, 0)) for one in entities], index.entities.profiles.shape[1])
    index.entities = index.entities._replace(profiles=own)
    return linker


def features_of(case, linker):
    if case.kb:
        linker = Linker(pl.DataFrame([{"id": id} | one for id, one in case.kb.items()]))
    marked = [Marked(row, col, case.mention or case.rows[row][col]) for row, col in case.candidates]
    table = Table("t", "", case.rows, case.headers, case.title, marked=marked)
    shard = linker.shard({"ingest": frame_of("ingest", records([table])["ingest"])}, papers=False)
    index, lists = linker.index, case.candidates.values()
    expected = shard.derive(queries_of, index).expected
    expected.base[:] = profiles([EXPECTED_PROFILE], expected.shape[1])
    entities = [list(case.kb or KB).index(entity) for scores in lists for entity in scores]
    candidates = Lists(starts_of(list(map(len, lists))), frozen(entities, np.int32))
    scored = Scored(candidates, np.float32([score for scores in lists for score in scores.values()]))
    values = np.hstack([of_cells(shard, index, candidates, 0, len(marked)), of_tables(shard, index, scored)])
    return dict(zip(FEATURES, values[case.at].tolist(), strict=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.rows[0][0]}-{next(iter(case.values))}")
def test_the_values(case, linker):
    found = features_of(case, linker)
    assert {name: found[name] for name in case.values} == pytest.approx(case.values, abs=0.008)  # vectors are int8


def test_each_feature_has_a_case_in_which_it_is_not_zero():
    tested = {name for case in CASES for name, value in case.values.items() if abs(value) > 0.02}
    assert set(FEATURES) - tested == set()


def test_each_feature_has_its_own_name_and_label_a_definition_and_a_group():
    features = [feature for family in CELL_FAMILIES + TABLE_FAMILIES for feature in family.features]
    assert len(features) == len(FEATURES) == len({feature.label for feature in features} - {""})
    assert [feature.name for feature in features if len(feature.definition.split()) < 3] == []
    assert {feature.group for feature in features} <= {"name", "row", "column", "title", "prior", "rivals"}
