import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import turl, write_lines

from tabel_cli import TabelError
from tabel_cli.stages.ingest import ingest
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.shard import frame_of, records

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 2**40) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "title", "target"]), inner),
    max_leaves=6,
)
LINKING = ["t", "Lakes", "", "", ["lake"], [[[1, 0], "Orm"], [[0, 0], "Tay"]], [["Orm", "", []], ["Lake Orm", "", []]]]
LINKING += [[1, 0], [[0, 1], []]]
T2D = {"relation": [["Lake", "Orm", "Tay"], ["Area", "12", "9"]], "hasHeader": True, "keyColumnIndex": 0}


def read(name):
    shards = list(ingest(TableInput((Path(name),))))
    for folder, rows in records(shards[0] if shards else []).items():
        frame_of(folder, rows)
    return [document for shard in shards for document in shard]


def test_only_the_first_link_of_a_flagged_cell_is_a_mention():
    record = turl("t", ["a", "b"], [[("Orm", "Lake_Orm"), ("Tay", "Tay")], [("Ness", "Ness"), "x"]])
    record |= {"entityCell": [[1, 1], [0, 0]], "entityColumn": [0]}
    record["tableData"][0][0]["surfaceLinks"].append({"surface": "north"})
    write_lines("t.jsonl", [record])
    (table,) = read("t.jsonl")
    assert (table.marked, table.labels[0].entities) == ([(0, 0, "Orm")], ["title:Lake_Orm"])


def test_gold_by_page_id_against_blinks_entities(tabel):
    entities = {901: "Lake Orm", 902: "Loch Tay"}
    write_lines(
        "entity.jsonl", [{"title": name, "text": "A lake.", "idx": f"x?curid={at}"} for at, name in entities.items()]
    )
    record = turl("t", ["lake"], [[("Lake Orm", "Old_title")], [("Loch Ness", "Loch_Ness")]])
    record["tableData"][0][0]["surfaceLinks"][0]["target"]["id"] = 901
    write_lines("t.jsonl", [record])
    assert tabel.link("t.jsonl", "--kb", "entity.jsonl")["entity_id"].to_list() == ["901", None]
    assert tabel("evaluate", "--json").json["accuracy"] == 100


def test_turls_linking_and_column_type_files():
    Path("el.json").write_text(json.dumps([LINKING]))
    (table,) = read("el.json")
    assert (table.rows, table.marked) == ([["Tay"], ["Orm"]], [(1, 0, "Orm")])
    assert table.labels[0].entities == ["label:Lake Orm\n"]
    Path("ct.json").write_text(
        json.dumps([["t", "lakes", 9, "", "", ["lake"], [[[[0, 0], [901, "Orm"]]]], [["geo.lake"]]]])
    )
    (label,) = read("ct.json")[0].labels
    assert (label.entities, label.column_types) == (["page:901"], ["geo.lake"])


def test_t2d_with_its_instance_file():
    for folder in ("t2d/tables", "t2d/instance"):
        Path(folder).mkdir(parents=True)
    Path("t2d/tables/x.json").write_text(json.dumps(T2D))
    Path("t2d/instance/x.csv").write_text('"http://dbpedia.org/resource/Tay_%2528loch%2529","tay","2"\n')
    (table,) = read("t2d")
    assert (table.headers, table.rows, table.columns) == (["Lake", "Area"], [["Orm", "12"], ["Tay", "9"]], [0])
    assert [(label.row, label.entities) for label in table.labels] == [(1, ["title:Tay_(loch)"])]


@pytest.mark.parametrize("properties", ["", '"x","Area","False","0"\n"rdfs:label","Lake","True","1"\n'])
@pytest.mark.parametrize("header", ["", "Area,Lake\n"])
def test_t2d_version_1(properties, header):
    links = f'"http://dbpedia.org/resource/Lake_Orm","orm","{int(bool(header))}"\n'
    files = {
        "tables_instance": header + "12,Orm\n9,Tay\n",
        "entities_instance": links,
        "attributes_instance": properties,
    }
    for folder, text in files.items():
        Path("t2d", folder).mkdir(parents=True)
        Path("t2d", folder, "x.csv").write_text(text)
    (table,) = read("t2d")
    assert (table.rows, table.columns) == ([["12", "Orm"], ["9", "Tay"]], [1])
    assert [(label.row, label.col, label.entities) for label in table.labels] == [(0, 1, ["title:Lake_Orm"])]


def test_a_wikidata_label_is_no_wikipedia_title(tabel):
    gold = [["Orm", "lake in Norvia", []], ["Tay", "river", []]]
    Path("el.json").write_text(json.dumps([[*LINKING[:6], gold, [0, 1], [[0], [1]]]]))
    write_lines("entity.jsonl", [{"title": title, "text": "A name."} for title in ("Orm", "Orm (lake)")])
    tabel.link("el.json", "--kb", "entity.jsonl")
    assert "only by its Wikidata label" in tabel.error("evaluate")
    Path("kb.csv").write_text("id,name,description\nQ1,Orm,lake in Norvia\n")
    tabel.link("el.json", "--kb", "kb.csv")
    result = tabel("evaluate", "--json")
    assert (result.json["cells"], result.json["inkb_accuracy"]) == (1, 100)
    assert "1 gold entities are left out" in result.err


def test_a_key_column_past_the_table_is_refused():
    write_lines("x.json", [T2D | {"keyColumnIndex": 2**33}])
    with pytest.raises(TabelError, match=r"x\.json.*key column"):
        read("x.json")


def places(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


PAPER = {"arxiv_id": "1", "tables": {"1/t": [["a"]]}, "references": [{"idx": 1, "title": "x"}], "text": ["y"]}


@pytest.mark.parametrize("whole", [turl("t", ["a"], [[("Orm", "Orm")]]) | {"entityCell": [[1]]}, [LINKING], T2D, PAPER])
@given(data=st.data())
def test_any_value_in_any_field_is_read_or_refused_by_name(whole, data):
    holder = spoilt = json.loads(json.dumps([whole]))
    *path, last = data.draw(st.sampled_from(list(places(whole, (0,)))))
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(ANY_JSON)
    write_lines("t.json", spoilt)
    try:
        documents = read("t.json")
    except TabelError as error:
        assert "t.json" in str(error)
    else:
        assert len(documents) <= 1
