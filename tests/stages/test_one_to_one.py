from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli import Linker
from tabel_cli.kernels import Lists
from tabel_cli.models.protocols import Scored
from tabel_cli.stages.one_to_one import _best_assignment
from tabel_cli.stages.order import LAST
from tabel_cli.tables.table import PART_ROWS


@pytest.fixture(scope="module")
def index():
    return Linker(pl.DataFrame({"id": list("abcd"), "name": ["Orm", "Tay", "Wye", "Usk"]})).index


def assigned(index, *mentions, **options):
    """Each mention is a dict of scores by entity id. Returns each one's link, or else its status."""
    linker = Linker(index, one_to_one=True, threshold=0.5, **options)
    [shard] = linker.shards(pl.DataFrame({"river": [f"river {at}" for at in range(len(mentions))]}), columns=0)
    pairs = [(at, "abcd".index(name), score) for at, own in enumerate(mentions) for name, score in own.items()]
    owners, entities, scores = zip(*pairs, strict=True)
    shard.replace(LAST, Scored(Lists.grouped(owners, entities, len(mentions)), np.array(scores, np.float32)).ranked())
    links = linker.assigned(lambda: [shard]).links(shard)
    return links["entity_id"].fill_null(links["status"]).to_list()


@pytest.mark.parametrize(
    ("mentions", "links"),
    [
        ([{"a": 0.8}, {"a": 0.99}], ["nil", "a"]),
        ([{"a": 0.9}, {"a": 0.9}], ["a", "nil"]),
        ([{"a": 0.65, "b": 0.34}, {"a": 0.6}], ["b", "a"]),  # the best single pair is not in the best whole
        ([{"a": 0.49, "b": 0.49}, {"a": 0.95}], ["b", "a"]),
        ([{"a": 0.99}, {"a": 0.98, "b": 0.019}], ["a", "nil"]),  # a far second is no link
        ([{"a": 0.49, "b": 0.49}] * 2, ["ambiguous"] * 2),  # nothing says which is which
    ],
)
def test_the_best_whole_assignment_is_taken(index, mentions, links):
    assert assigned(index, *mentions) == links


def test_a_decision_takes_its_entity_from_the_others(index):
    decision = {"mention": "river 1", "entity_id": "a"}
    assert assigned(index, {"a": 0.99}, {"b": 0.9}, {"b": 0.6}, decisions=decision) == ["nil", "a", "b"]


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 3)), st.integers(1, 9), min_size=1))
def test_no_assignment_weighs_more(weights):
    rows = [(*pair, float(weight)) for pair, weight in sorted(weights.items())]
    options = pl.DataFrame(rows, ["mention", "entity", "weight"], orient="row").with_columns(table_id=0, col=0)
    chosen = _best_assignment(options)
    assert chosen["mention"].is_unique().all()
    assert chosen["entity"].is_unique().all()
    best = max(sum(weights.get(pair, 0) for pair in enumerate(order)) for order in permutations(range(4)))
    assert chosen["weight"].sum() == best


def test_it_holds_across_shards_and_apart_for_each_column(tabel):
    table = (
        "from,to,n\nHarbor View Elem,Harbor View Elementary,1\n" + ",,1\n" * PART_ROWS + "Harbor View Elementary,,1\n"
    )
    options = ("--one-to-one", "--column", "from", "--column", "to")
    assert tabel.ids("id,name\na,Harbor View Elementary\nb,Orm\n", table, *options) == [None, "a", "a"]
    assert tabel("status", "--json").json["stages"]["ingest"]["done"] == 2
    linker = Linker("kb.csv", one_to_one=True, columns=["from", "to"])
    assert linker.link("table.csv").equals(tabel.links)
