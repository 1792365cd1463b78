"""Installed outside the checkout, tabel does its main job."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from worlds import COMMAND, EXAMPLES

pytestmark = pytest.mark.services
SUMMARY = "14 mentions, 13 linked, 1 nil"


def test_the_readmes_first_command_works_in_a_fresh_clone():
    """It installs the newest libraries that the bounds allow, and none of the extras."""
    subprocess.run(["git", "clone", "-q", EXAMPLES.parent, "clone"], check=True)
    command = re.findall(r"```sh\n(.*?)```", Path("clone/README.md").read_text("utf-8"), re.DOTALL)[0]
    assert SUMMARY in subprocess.check_output(command, shell=True, cwd="clone", text=True)
    assert "p07" in Path("clone/links.csv").read_text("utf-8")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_links_the_example(source):
    pip, given = [sys.executable, "-m", "pip", "-q"], f"git+{EXAMPLES.parent.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", EXAMPLES.parent], check=True)
        given = next(Path().glob("tabel-*.whl"))
    subprocess.run([*pip, "install", "--no-deps", "--no-compile", "--target", "site", given], check=True)
    command = ["site/bin/tabel", "link", EXAMPLES / "trips.csv", "--kb", EXAMPLES / "places.csv", "--report", "r.html"]
    environment = os.environ | {"PYTHONPATH": "site", "PYTHONDONTWRITEBYTECODE": ""}
    assert SUMMARY in subprocess.check_output(command, env=environment, text=True)
    assert list(Path("site/tabel_cli").rglob("kernels.*.pyc")), "the checkout ran in place of the installed copy"


def test_a_read_only_install_home_and_index(tabel):
    """Root ignores a file's mode, so the folder is mounted read-only."""
    shutil.copytree(EXAMPLES.parent / "tabel_cli", "fixed/tabel_cli", ignore=shutil.ignore_patterns("__pycache__"))
    tabel("index", shutil.copy(EXAMPLES / "places.csv", "fixed"), "--out", "fixed/index", "-w", "other")
    fixed = str(Path("fixed").resolve())
    environment = {"PYTHONPATH": fixed, "HOME": fixed, "TMPDIR": str(Path.cwd())}
    subprocess.run(["mount", "--bind", "-o", "ro", fixed, fixed], check=True)
    try:
        command = [*COMMAND, "link", EXAMPLES / "trips.csv", "--kb", "fixed/index"]
        assert SUMMARY in subprocess.check_output(command, env=environment, text=True)
    finally:
        subprocess.run(["umount", "--lazy", fixed], check=True)
