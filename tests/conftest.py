import json
import os
import string
import sys
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest
import worlds
from hypothesis import HealthCheck, settings

from tabel_cli.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck), database=None
)
settings.load_profile("seeded")


class Result(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Tabel:
    """The command, run in this process. A traceback fails the test."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def __call__(self, *arguments, status=0):
        self._monkeypatch.setattr(sys, "argv", ["tabel", *map(str, arguments)])
        self._capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        result = Result(*self._capsys.readouterr())
        assert (ended.value.code or 0) == status, result.err
        return result

    def error(self, *arguments):
        return self(*arguments, status=1).err

    def link(self, *arguments):
        self("link", *arguments, "--out", "links.parquet")
        return pl.read_parquet("links.parquet")

    def ids(self, kb, table, *options):
        """The links of a table to a KB, both given as CSV text."""
        Path("kb.csv").write_text(kb, encoding="utf-8")
        Path("table.csv").write_text(table, encoding="utf-8")
        self.links = self.link("table.csv", "--kb", "kb.csv", *options)
        return self.links["entity_id"].to_list()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("TABEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def tabel(capsys, monkeypatch):
    return Tabel(capsys, monkeypatch)


@pytest.fixture
def web(tmp_path):
    """Writes `kb.parquet` and `tables.jsonl`, and returns the tables."""
    return worlds.write_web(tmp_path)


@pytest.fixture(scope="session")
def science(tmp_path_factory):
    return worlds.write_science(tmp_path_factory.mktemp("science"))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A real BERT, small and untrained, whose words are spelt out in syllables and letters."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("bert")
    pieces = [*worlds.SYLLABLES, *string.ascii_lowercase, *string.digits]
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"[unused{at}]" for at in range(12))]
    tokens = [*special, *worlds.WORDS, *pieces, *(f"##{piece}" for piece in pieces), *string.punctuation]
    vocabulary = {token: at for at, token in enumerate(dict.fromkeys(tokens))}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)
    return folder
