"""Installed outside the checkout, tabel does its main job. The libraries are this environment's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from worlds import EXAMPLES

pytestmark = pytest.mark.services


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_links_the_example(source):
    pip, given = [sys.executable, "-m", "pip", "-q"], f"git+{EXAMPLES.parent.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", EXAMPLES.parent], check=True)
        given = next(Path().glob("tabel-*.whl"))
    subprocess.run([*pip, "install", "--no-deps", "--target", "site", given], check=True)
    command = ["site/bin/tabel", "link", EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv", "--report", "r.html"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "site"}, text=True)
    assert "14 mentions, 13 linked, 1 nil" in said
    assert list(Path("site/tabel_cli").rglob("*.nbi")), "the checkout ran in place of the installed copy"
