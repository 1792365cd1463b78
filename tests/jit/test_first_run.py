"""Run this file to write the list of signatures again."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from tabel_cli import Linker
from tabel_cli.jit.first_run import SharedCache
from tabel_cli.jit.signatures import LISTED, listed, name_of, written

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_first_run_says_once_that_it_compiles_and_needs_just_the_listed_kernels():
    command = [sys.executable, "-m", "tabel_cli", "link", EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv"]
    options = {"env": os.environ | {"TABEL_CACHE": "cache"}, "capture_output": True, "text": True, "check": True}
    assert subprocess.run(command, **options).stderr.count("compiling") == 1
    assert "compiling" not in subprocess.run([*command, "-w", "other"], **options).stderr
    subprocess.run([sys.executable, __file__, "now.jsonl"], **options)
    assert Path("now.jsonl").read_text() == LISTED.read_text(), f"run python {__file__}"
    expected = {kernel._cache._name(signature) for kernel, signature in listed()}
    assert {file.name for file in Path("cache/kernels").iterdir()} == expected


if __name__ == "__main__":
    Linker(EXAMPLES / "places.csv").link(EXAMPLES / "trips.csv")
    kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    kernels = [one for one in kernels if isinstance(one._cache, SharedCache)]
    lines = [json.dumps([name_of(one), *map(written, types)]) for one in kernels for types in one.signatures]
    Path(sys.argv[1] if sys.argv[1:] else LISTED).write_text("".join(f"{line}\n" for line in sorted(lines)))
