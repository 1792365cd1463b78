"""Names and values that are empty, huge or malformed give scores like any others."""

from random import Random

import polars as pl
import pytest

from tabel_cli import Linker
from tabel_cli.errors import TabelError

ODD = [
    *("", "!!!", "()", "))a", "+", "&", "the", "ʼ", "ـ", "\u200b", "😀", "a\0b", "&#xD800;", "½", "漢字", "ﷺ" * 50),
    *("x" * 5000, "ab " * 3000, "1 " * 600, "9" * 400, "9" * 40 + " km", "9e99 km", "0 km", "-0", "1,2,3.4.5"),
    *("99/99/9999", "0000-00-00", "٢٠٢٠-٠١-٠٥", "２０２０/１/５", "12.34, 56.78", "91°N 200°E", "a|b|"),
    *("5 h 3 kg", "१२३ km", "Paris"),
]  # fmt: skip
VALUES = Random(0).sample(ODD, len(ODD))
KBS = {
    "odd": (ODD, VALUES),
    "one entity": (["Paris"], ["5"]),
    "blank attributes": (["Paris", "Rome"], ["n/a", "-"]),
    "attributes without tokens": (["Paris", "Rome"], ["ʼ", "ـ"]),
    "empty names": (["", ""], ["1", "2"]),
    "names without tokens": (["!!!", "?"], ["x", "y"]),
}


def linker_of(names, values):
    return Linker(pl.DataFrame({"name": names, "value": values}).with_row_index("id"))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kb", KBS)
def test_every_score_is_a_probability(kb):
    linker = linker_of(*KBS[kb])
    for table in ({"name": ODD, "value": VALUES}, {"name": ["qqq", "zzz"], "value": ["", ""]}):
        links = linker.link(pl.DataFrame(table), columns=["name"])
        assert len(links)
        assert links["score"].is_between(0, 1).all()
        for best, link in links.filter(mention="Paris").select("best_id", "entity_id").rows():
            # Its row may contradict it, so it need not be linked.
            assert KBS[kb][0][int(best)] == "Paris" if "Paris" in KBS[kb][0] else link is None
    for text in ("", "!!!", "the", "qqq"):
        assert linker.match(text, {"value": "5"})["score"].is_between(0, 1).all()


@pytest.mark.parametrize("arguments", [{"text": "a\udc80"}, {"row": {"value": "\ud800"}}, {"header": "\ud800"}])
def test_a_lone_surrogate_is_refused_with_its_cause(arguments):
    with pytest.raises(TabelError, match="encoding"):
        linker_of(*KBS["one entity"]).match(**{"text": "Paris"} | arguments)
