import importlib
import os
import sys
import tempfile
from pathlib import Path

import pytest

from tabel_cli.cache import cache_folder, prune

SOURCES = {
    "toy_constants": "import numpy as np\nSCALE = 2\nSHIFTS = np.array([100])\n",
    "toy_steps": """
from typing import NamedTuple
import toy_constants
from toy_constants import SHIFTS
from tabel_cli.kernels import step

class Pair(NamedTuple):
    left: int
    right: int

@step
def scaled(value):
    return value * toy_constants.SCALE + SHIFTS[0]
""",
    "toy_kernel": """
from toy_steps import Pair, scaled
from tabel_cli.kernels import kernel

@kernel
def total(pair):
    return scaled(pair.left) + 1
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a new copy of the toy modules, with one edit. Gives the result, and whether the kernel was compiled."""
    monkeypatch.setenv("TABEL_CACHE", str(tmp_path / "cache"))

    def run(old="", new=""):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source.replace(old, new))
            sys.modules.pop(name, None)
        monkeypatch.syspath_prepend(folder)
        toy = importlib.import_module("toy_kernel")
        return toy.total(toy.Pair(3, 4)), bool(toy.total.stats.cache_misses)

    return run


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        (") + 1", ") + 2", 108),
        ("value *", "value +", 106),
        ("SCALE = 2", "SCALE = 3", 110),
        ("[100]", "[200]", 207),
        ("left: int\n    right: int", "right: int\n    left: int", 109),
    ],
    ids=["kernel", "step", "constant", "array", "fields"],
)
def test_an_edit_in_any_file_compiles_the_kernel_again(run, old, new, result):
    assert run() == (107, True)
    assert run(old, new) == (result, True)
    assert run() == (107, False)


def test_other_edits_and_other_copies_share_the_compiled_kernel(run):
    run()
    assert run("@step", "UNUSED = 1\n@step") == (107, False)


def test_a_cut_off_kernel_is_compiled_again(run):
    run()
    (file,) = Path("cache/kernels").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert [run(), run()] == [(107, True), (107, False)]


def test_a_private_folder_stands_in_for_one_that_cannot_be_written(run, tmp_path, monkeypatch):
    Path("cache").write_text("a file, which not even root can write into")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert [run(), run()] == [(107, True), (107, False)]
    assert (cache_folder().parent, cache_folder().stat().st_mode & 0o777) == (tmp_path, 0o700)


def test_a_temporary_folder_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    Path("cache").touch()
    monkeypatch.setenv("TABEL_CACHE", "cache")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shared = tmp_path / f"tabel-cache-{tmp_path.stat().st_uid}"
    shared.mkdir()
    shared.chmod(0o777)
    assert cache_folder() != shared


def test_pruning_keeps_the_latest_files_that_fit(tmp_path):
    for age, name in enumerate("abc"):
        Path(name).write_bytes(b"12345")
        os.utime(name, (1000 - age, 1000 - age))
    prune(tmp_path, 12)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b"]
