"""Small invented data sets, the same on every run."""

import json
import subprocess
import sys
from pathlib import Path
from random import Random

import polars as pl

EXAMPLES = Path(__file__).parent.parent / "examples"
COMMAND = [sys.executable, "-m", "tabel_cli"]
SYLLABLES = [first + second for first in "bdgklmnrstvz" for second in "aeiou"]
KINDS = ["river", "band", "film", "village"]
WORDS = [*KINDS, "name", "region", "list", "of", "in", "a", "model", "dataset", "accuracy", "we", "use", "on"]
PWC = "https://paperswithcode.com"


def run(*arguments):
    """The command in a process of its own."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def names(random, count):
    found = {}
    while len(found) < count:
        found["".join(random.choices(SYLLABLES, k=4)).title()] = None
    return list(found)


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def turl(table_id, headers, rows, title=""):
    """A cell is its text, or a pair of its text and the title that it links to."""

    def cell(value):
        if isinstance(value, str):
            return {"text": value, "surfaceLinks": []}
        target = {"target": {"title": value[1]}} if value[1] else {}
        return {"text": value[0], "surfaceLinks": [{"surface": value[0]} | target]}

    data = [list(map(cell, row)) for row in rows]
    return {"_id": table_id, "pgTitle": title, "processed_tableHeaders": headers, "tableData": data}


def write_web(folder, count=24):
    """Each table lists one kind of thing. A third of the names are shared between kinds, and some are in no KB."""
    random = Random(0)
    pool, regions = names(random, 400), names(random, 12)
    entities = [
        {"id": f"{name}_({kind})", "name": f"{name} ({kind})", "types": [kind], "region": random.choice(regions)}
        for at, kind in enumerate(KINDS)
        for name in [*pool[:20], *pool[20 + 40 * at : 60 + 40 * at]]
    ]
    random.shuffle(entities)
    description = pl.format("A {} in {}", pl.col("types").list.first(), "region")
    pl.DataFrame(entities).with_columns(description=description).drop("region").write_parquet(folder / "kb.parquet")
    tables = []
    for at in range(count):
        kind = KINDS[at % len(KINDS)]
        chosen = random.sample([one for one in entities if one["types"] == [kind]], 9)
        rows = [[(one["name"].split()[0], one["id"]), one["region"]] for one in chosen]
        rows.append([(pool[-1 - at], f"{pool[-1 - at]}_({kind})"), regions[0]])
        tables.append(turl(f"t{at}", [kind, "region"], rows, f"List of {kind}s"))
    write_lines(folder / "tables.jsonl", tables)
    return tables


def write_science(folder):
    """`kb/` as Papers with Code dumped it, and `papers/` as S2abEL released them, in three topics."""
    random = Random(1)
    pool = names(random, 90)
    methods, datasets, strangers = [name + "Net" for name in pool[:30]], pool[30:45], pool[45:]

    def title(name):
        return f"Learning with {name} at scale"

    (folder / "kb").mkdir()
    for kind, own in (("method", methods), ("dataset", datasets)):
        records = [
            {
                "url": f"{PWC}/{kind}/{name.lower()}",
                "name": name,
                "description": f"{name} is a {kind}.",
                "num_papers": 3,
            }
            | {"paper": {"title": title(name), "url": f"{PWC}/paper/{name.lower()}"}}
            for name in own
        ]
        (folder / "kb" / f"{kind}s.json").write_text(json.dumps(records))
    files = {"papers": [], "cell_type": [], "attributed_source": [], "entity_linking": []}
    for at in range(30):
        paper, own, used, data = f"2101.{at:05}v1", strangers[at], random.sample(methods, 4), random.sample(datasets, 2)
        cited, table = [*used, *data], f"{paper}/table_01.csv"
        marks = {name: f"{name} <ref id='bib-bib{number}'>[{number}]</ref>" for number, name in enumerate(cited, 1)}
        stubs = [marks[used[0]], *used[1:], f"{own} (ours)"]
        rows = [["Model", *data], *([stub, f"{random.random():.2f}", f"{random.random():.2f}"] for stub in stubs)]
        text = [f"We propose {own}, a new model.", *(f"We use the {marks[name]} model." for name in used)]
        text += [f"We test on the {marks[name]} dataset." for name in data]
        files["papers"].append(
            {"arxiv_id": paper, "topic": ["img_class", "nli", "qa"][at % 3], "title": f"{own}: a model", "year": "2021"}
            | {"tables": {table: rows}, "captions": {table: "Accuracy of each model."}, "text": text}
            | {"references": [{"idx": number, "title": title(name)} for number, name in enumerate(cited, 1)]}
        )
        cells = {(row, 0): ("method", name) for row, name in enumerate([*used, own], 1)}
        cells |= {(0, col): ("dataset", name) for col, name in enumerate(data, 1)}
        for row, col in ((row, col) for row in range(len(rows)) for col in range(3)):
            cell, (kind, name) = {"cell_id": f"{table}/{row}/{col}"}, cells.get((row, col), ("other", None))
            files["cell_type"].append(cell | {"cell_type": kind})
            if name:
                source, url = (0, 0) if name == own else (cited.index(name) + 1, f"{PWC}/{kind}/{name.lower()}")
                files["attributed_source"].append(cell | {"attributed_source": [source]})
                files["entity_linking"].append(cell | {"pwc_url": url})
    (folder / "papers").mkdir()
    for name, records in files.items():
        write_lines(folder / "papers" / f"{name}.jsonl", records)
    return folder
