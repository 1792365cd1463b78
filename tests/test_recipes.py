"""The README's stages and the recipes run as they are printed, on a copy of `examples/`."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from worlds import EXAMPLES


def sections(page):
    parts = (EXAMPLES.parent / page).read_text("utf-8").split("\n## ")[1:]
    blocks = {part.partition("\n")[0]: re.findall(r"```(sh|python)\n(.*?)```", part, re.DOTALL) for part in parts}
    return {title: own for title, own in blocks.items() if own}


RECIPES = sections("docs/recipes.md") | {"Stage by stage": sections("README.md")["Stage by stage"]}


def column(file, name):
    return pl.read_csv(file, infer_schema=False)[name].to_list()


def joined(names):
    assert column("joined.csv", "city_entity_population")[3:6] == ["24500", "1510000", "2100000"]
    assert names["joined"].loc[1006, "city_entity_population"] == "2100000"


def people(names):
    assert column("people.csv", "entity_office") == ["Lyon", "Łódź", "Łódź", "Munich"]


def rules(names):
    assert column("checked.csv", "entity_id")[-5:] == ["p01", "p10", None, None, None]
    assert column("unique.csv", "entity_id") == ["1", "2", None, "3"]
    assert column("visits.csv", "entity_id") == ["p10", "p03", "p07", "p08", "p06", "p09", "p10"]
    assert column("cities.csv", "entity_id")[5:7] == ["Vella", "Orm_(town)"]


def duplicates(names):
    assert column("customers.csv", "cluster") == list("0102130445")
    assert names["customers"]["cluster"].to_list() == list(map(int, "0102130445"))


def new_entities(names):
    assert pl.read_csv("new.csv").drop("id").row(0) == ("Tromsø", "Tromso", "Norway", 2)
    assert column("all.csv", "entity_id")[7:9] == column("new.csv", "id")[:1] * 2


def columns(names):
    assert column("types.csv", "type") == ["River", "City"]
    assert column("relations.csv", "property") == ["country"] * 2
    assert Path("answers.csv").read_text() == Path("cta.csv").read_text()


def evidence(names):
    france, texas = map(float, column("evidence.csv", "evidence_row")[:2])
    assert france > texas


def stages(names):
    assert re.search(r"recall@50\s+100", names["printed"][-1])
    assert re.search(r"nli\s+49\s", names["printed"][2])


CHECKS = (joined, people, rules, duplicates, new_entities, columns, evidence, stages)


@pytest.mark.parametrize(("blocks", "check"), list(zip(RECIPES.values(), CHECKS, strict=True)), ids=list(RECIPES))
def test_recipe(tabel, blocks, check):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("tabel-work"))
    names = {"printed": []}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            names["printed"] += [tabel(*shlex.split(line)[1:]).out for line in code.splitlines()]
    check(names)
