import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.services
CODE = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"
KB = f"id,name,state\ns1,Springfield,Ohio\ns2,Springfield,Iowa\na,Alder Lane,\nb,Birch Road,\nx,{CODE},\n"
TABLE = f"place,count\nAlder Lane,1\nSpringfield,2\nBirch Road,3\nQuux,4\n{CODE},5\n"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(tabel, browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))

    def report(*options):
        tabel.ids(KB, TABLE, "--column", "place")
        tabel("report", "review.html", *options)
        page.goto(Path("review.html").resolve().as_uri())
        return page

    yield report
    page.close()
    assert not trouble


def test_the_doubtful_cell_comes_first_with_its_candidates_and_evidence(report):
    page = report()
    expect(page.locator("#mention")).to_have_text("Springfield")
    expect(page.locator("td.ambiguous")).to_have_count(1)
    expect(page.locator(".candidate")).to_have_count(2)
    expect(page.locator(".candidate .evidence").first).to_contain_text("name +")
    expect(page.locator("#threshold")).to_contain_text("threshold 0.4")


def test_decisions_by_keyboard_and_mouse_apply_to_the_next_run(tabel, report):
    page = report()
    page.locator(".candidate", has_text="Iowa").click()
    page.locator("td", has_text="Birch Road").click()
    page.keyboard.press("n")
    page.locator("td", has_text="Alder Lane").click()
    page.keyboard.press("a")
    page.locator("td", has_text="Quux").click()
    page.fill("#other-id", "b")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as("decisions.json")
    assert tabel.ids(KB, TABLE, "--column", "place", "--decisions", "decisions.json") == ["a", "s2", None, "b", "x"]
    assert tabel.links["status"].to_list() == ["decided"] * 4 + ["linked"]
    assert tabel.ids(KB, "place,count\nSpringfield,9\nQuux,9\n") == [None, "b"]


def test_a_saved_file_keeps_earlier_decisions_and_knows_the_column(tabel, report):
    for text in ("Birch Road", "Springfield"):
        page = report()
        page.locator("td", has_text=text).click()
        page.keyboard.press("n")
        with page.expect_download() as download:
            page.keyboard.press("s")
        download.value.save_as("decisions.json")
        tabel("link-rows-cols", "--decisions", "decisions.json")
    kept = tabel("decisions", "--json").json
    assert [(one["mention"], one["column"]) for one in kept] == [("Birch Road", None), ("Springfield", "place")]


def test_code_stays_text(report):
    page = report()
    page.locator("td", has_text="onerror").click()
    expect(page.locator("#mention")).to_have_text(CODE)
    assert (page.title(), page.locator("img").count()) == ("Check the links · tabel", 0)


def test_it_says_what_it_leaves_out(report):
    expect(report("--most", 2).locator("#left-out")).to_contain_text("Left out: 3 surer ones")
