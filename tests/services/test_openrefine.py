"""Debian's OpenRefine, worked through its own pages, in a network namespace where it can reach nothing else."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from reviewing import KB, Client, serving

pytestmark = pytest.mark.services
INSIDE = "OPENREFINE_TEST_NAMESPACE"
TABLE = "place,region\nAlder Lane,Utah\nSpringfield,Iowa\nSpringfield,\nQuux,\nZelkova Square,Texas\n"


@contextmanager
def openrefine():
    options = ["-i", "127.0.0.1", "-p", "3333", "-d", Path("refine").resolve(), "-m", "700m"]
    client = Client("http://127.0.0.1:3333/")
    with subprocess.Popen(["openrefine", *options, "-x", "refine.headless=true"]) as process:
        try:
            for _ in range(600):
                with suppress(OSError):
                    if client.send("command/core/get-version").status == 200:
                        break
                time.sleep(0.2)
            yield client.url
        finally:
            for one in [*psutil.Process(process.pid).children(recursive=True), process]:
                one.kill()


def choose(page, column, *entries):
    page.locator("th.column-header", has_text=column).first.locator("a.column-header-menu").click()
    for entry in entries:
        page.locator(".menu-item", has_text=entry).last.click()


def pick(page, field, typed, suggestion):
    field.press_sequentially(typed)
    page.locator(".fbs-item:visible", has_text=suggestion).first.click()


def reconcile_and_extend(page, url, service):
    token = page.request.get(f"{url}command/core/get-csrf-token").json()["token"]
    upload = {"project-file": {"name": "places.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}}
    created = page.request.post(f"{url}command/core/create-project-from-upload?csrf_token={token}", multipart=upload)
    page.goto(created.url)
    choose(page, "place", "Reconcile", "Start reconciling")
    page.get_by_role("button", name="Add standard service").click()
    page.locator(".dialog-frame").last.locator("input").fill(service)
    page.get_by_role("button", name="Add service").click()
    page.locator("input[name=type-choice][value='tabel:entity']").check()
    pick(page, page.locator("input[name=property]"), "sta", "state")
    page.locator("input[name=include]").check()
    page.get_by_role("button", name="Start reconciling").click()

    rows = page.locator("table.data-table tbody tr")
    expect(rows.nth(0)).to_contain_text("Choose new match")
    expect(rows.nth(2).locator(".data-table-recon-candidate", has_text="Springfield")).to_have_count(2)
    rows.nth(4).get_by_role("link", name="Zelkova Square").hover()
    expect(page.frame_locator("iframe:visible").locator("body")).to_contain_text("Texas")
    rows.nth(3).get_by_text("Search for match").click()
    page.locator(".dialog-frame input[bind=input]").fill("")
    pick(page, page.locator(".dialog-frame input[bind=input]"), "Birk", "Birch Road")
    expect(rows.nth(3)).to_contain_text("Birch Road")

    choose(page, "place", "Edit column", "Add columns from reconciled values")
    page.locator(".suggested-property a", has_text="state").click()
    expect(page.locator(".dialog-frame")).to_contain_text("Utah")
    page.get_by_role("button", name="OK").click()
    expect(rows.nth(3)).to_contain_text("Maine")
    project = created.url.rpartition("=")[2]
    cells = [row["cells"] for row in page.request.get(f"{url}command/core/get-rows?project={project}").json()["rows"]]
    return [own[2]["v"] if own[2:] and own[2] else None for own in cells]


def test_reconcile_a_column_and_add_one_from_the_kb(request):
    if INSIDE not in os.environ:
        inner = [sys.executable, "-m", "pytest", "-q", "-m", "services", "-p", "no:cacheprovider", __file__]
        command = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *inner]
        subprocess.run(command, env=os.environ | {INSIDE: "1"}, cwd=request.config.rootpath, check=True)
        return
    Path("kb.csv").write_text(KB)
    page = request.getfixturevalue("browser").new_page(viewport={"width": 1400, "height": 1000})
    expect.set_options(timeout=60_000)
    with openrefine() as url, serving("kb.csv") as client:
        states = reconcile_and_extend(page, url, client.url + "reconcile")
    assert states == ["Utah", "Iowa", None, "Maine", "Texas"]
