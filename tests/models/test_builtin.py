from pathlib import Path
from random import Random

import polars as pl
from worlds import names

from tabel_cli.models.saved import SHIPPED


def test_decisions_teach_the_model_a_habit_of_the_users_files(tabel):
    """Here, `X Annex` is never X. The decisions cover some such cells, and the model then gets the others right."""
    pool = [f"{name} Hall" for name in names(Random(0), 120)]
    kb = pl.DataFrame({"id": pool, "name": pool}).write_csv()
    table = "place\n" + "".join(f"{name}{' Annex' * (at % 2)}\n" for at, name in enumerate(pool))
    assert tabel.ids(kb, table)[61::2].count(None) < 10
    decided = (f"{name} Annex,\n" if at % 2 else f"{name},{name}\n" for at, name in enumerate(pool[:60]))
    Path("mine.csv").write_text("mention,entity_id\n" + "".join(decided))
    tabel("train", "builtin", "--decisions", "mine.csv", "--out", "mine")
    links = tabel.ids(kb, table, "--model", "mine")
    assert (links[60::2], links[61::2]) == (pool[60::2], [None] * 30)


def test_a_damaged_model_is_refused(tabel, web):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    tabel("train", "builtin", "--out", "model")
    Path("model/networks.safetensors").write_bytes(b"cut")
    assert "damaged" in tabel.error("disambiguate", "--model", "model")


def test_the_shipped_models_stay_under_20_mb():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 20e6


def test_decisions_that_teach_nothing_leave_the_shipped_model(tabel):
    pool = names(Random(0), 60)
    kb, table = pl.DataFrame({"id": pool, "name": pool}).write_csv(), "\n".join(["place", *pool])
    tabel.ids(kb, table)
    before = tabel.links
    careless = (f"{name},{name * (at % 9 > 0)}\n" for at, name in enumerate(pool[:36]))
    Path("mine.csv").write_text("mention,entity_id\n" + "".join(careless))
    said = tabel("train", "builtin", "--decisions", "mine.csv", "--out", "mine").out
    assert "of 36 held-out cells: 32 before" in said
    tabel.ids(kb, table, "--model", "mine", "-w", "new")
    assert tabel.links.equals(before)


def test_adapting_refuses_an_option_that_it_would_not_use(tabel, web):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    assert "--negatives" in tabel.error("train", "builtin", "--out", "model", "--negatives", 3)
