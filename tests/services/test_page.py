"""The review page in Chromium. Most tests run on both the served page and the report."""

import subprocess
from contextlib import ExitStack
from pathlib import Path
from random import Random

import polars as pl
import pytest
import worlds
from playwright.sync_api import expect
from reviewing import CODE, KB, TABLE, serving

pytestmark = pytest.mark.services
expect.set_options(timeout=30_000)
both = pytest.mark.parametrize("served", [True, False], ids=["served", "report"])


class Reviewer:
    def __init__(self, tabel, context, stack, served):
        self.tabel, self.context, self.stack, self.served = tabel, context, stack, served
        self.page = context.new_page()

    def open(self, *options):
        if self.served:
            self.page.goto(self.stack.enter_context(serving()).url)
        else:
            self.tabel("report", "review.html", *options)
            self.page.goto(Path("review.html").resolve().as_uri())
        expect(self.page.locator("#progress")).to_contain_text("left")
        return self.page

    def start(self, kb=KB, table=TABLE):
        self.tabel.ids(kb, table, "--column", "place")
        return self.open()

    def sees(self, mention, row=None):
        expect(self.page.locator("#mention")).to_have_text(mention)
        if row:
            expect(self.page.locator("#place")).to_contain_text(f"row {row} ")

    def go(self, mention):
        self.page.locator("td.mention > div").get_by_text(mention, exact=True).first.click()
        self.sees(mention)

    def has_decided(self, count):
        expect(self.page.locator("#counts .decided")).to_have_text(f"✓{count:,} decided")

    def press(self, key, decided):
        self.page.keyboard.press(key)
        self.has_decided(decided)
        expect(self.page.locator("main")).to_have_attribute("aria-busy", "false")

    def links(self):
        """As a user gets them: downloaded, or from the next run with the saved file."""
        with self.page.expect_download() as download:
            self.page.click("#download" if self.served else "#save")
            if self.served:
                self.page.click("[value='links.csv']")
        download.value.save_as(download.value.suggested_filename)
        if not self.served:
            self.tabel("link", "table.csv", "--column", "place", "--decisions", "decisions.json")
        return pl.read_csv("links.csv")

    def decided(self):
        return dict(self.links().filter(status="decided").select("row", "entity_id").rows())


@pytest.fixture
def served():
    return True


@pytest.fixture
def user(tabel, browser, served):
    trouble, own = [], ("file:", "blob:", "data:", "http://127.0.0.1:")
    with ExitStack() as stack, browser.new_context() as context:
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        yield Reviewer(tabel, context, stack, served)
    assert not trouble


@both
def test_decisions_survive_a_reload_and_a_second_round(user):
    page = user.start()
    user.sees("Springfield", row=3)
    expect(page.locator(".entry.current")).to_contain_text("×3")
    user.press("Enter", decided=0)  # a tie cannot be accepted
    page.locator(".candidate", has_text="Iowa").click()
    user.sees("Springfield", row=7)
    page.keyboard.press("=")
    expect(page.locator("#scopes label:has(:checked)")).to_have_text("these 2 cells")
    user.press("0", decided=3)
    page.reload()
    user.has_decided(3)
    expect(page.locator("#progress")).to_have_text("4 of 5 questions left")
    user.go("Quux")
    expect(page.locator("#scopes label:has(:checked)")).to_contain_text("2 cells")
    page.keyboard.type("zelk")
    expect(page.get_by_role("option", name="Zelkova")).to_be_visible()
    user.press("Enter", decided=5)
    assert user.decided() == {1: "s2", 5: None, 7: None, 3: "z/1?a=b&c+d", 6: "z/1?a=b&c+d"}

    user.open()
    user.has_decided(5)
    user.go("Springfield")
    page.locator(".candidate", has_text="Ohio").click()
    expect(page.locator("#message")).to_contain_text("in 1 cell")
    user.go("Quux")
    user.press("Delete", decided=3)
    assert user.decided() == {1: "s1", 5: None, 7: None}


@both
def test_undo_reaches_back_after_moving_on_and_into_earlier_runs(user, tabel):
    Path("earlier.csv").write_text("mention,entity_id\nAlder Lane,b\n")
    tabel.ids(KB, TABLE, "--column", "place", "--decisions", "earlier.csv")
    page = user.open()
    user.go("Quux")
    user.press("0", decided=3)
    user.go("Birch Road")
    page.click("#find")
    user.press("Control+z", decided=1)
    user.sees("Quux")
    page.click("#undo")
    user.sees("Alder Lane")
    expect(page.locator("#undo")).to_be_disabled()
    assert user.decided() == {}
    user.press("Control+Shift+z", decided=1)
    assert user.decided() == {0: "b"}


@both
def test_nothing_unseen_is_decided_and_no_letter_decides(user):
    page = user.start()
    user.go("Alder Lane")
    page.keyboard.type("an unsaved jukebox")
    expect(page.locator("#search")).to_have_value("an unsaved jukebox")
    page.fill("#search", "qqqq")
    expect(page.locator("#results")).to_contain_text("Nothing like that")
    user.press("Enter", decided=0)
    page.keyboard.press("Escape")
    page.dblclick("#accept", delay=120)
    page.keyboard.press("Space")
    assert user.decided() == {0: "a"}


@both
def test_the_scope_can_be_changed_after_deciding(user):
    page = user.start()
    user.go("Quux")
    user.press("0", decided=2)
    user.go("Quux")
    page.get_by_label("this row").click()
    user.has_decided(1)
    assert user.decided() == {3: None}
    page.get_by_label("this text anywhere").click()
    user.has_decided(2)


@both
def test_a_second_tab_follows(user):
    page = user.start()
    other = user.context.new_page()
    other.goto(page.url)
    expect(other.locator("#mention")).to_have_text("Springfield")
    other.keyboard.press("0")
    user.has_decided(1)
    user.go("Birch Road")
    user.press("Enter", decided=2)
    assert user.decided() == {1: None, 2: "b"}


@both
def test_a_long_queue_is_filtered_and_accepted_at_once(user):
    words = worlds.names(Random(2), 800)
    names = [f"{one} {other}" for one, other in zip(words[::2], words[1::2], strict=True)]
    kb = "id,name\n" + "".join(f"e{at},{name}\n" for at, name in enumerate(names))
    page = user.start(kb, "place\n" + "\n".join([*names, *["Quux"] * 19]))
    expect(page.locator("#found")).to_have_text("401 questions")
    page.evaluate("document.getElementById('list').scrollTop = 1e6")
    expect(page.locator(f".entry[style*='top: {400 * 46}px']")).to_be_in_viewport()
    page.fill("#find", names[7].upper())
    user.sees(names[7])
    page.fill("#find", "")
    page.fill("#low", "0.5")
    expect(page.locator("#found")).to_have_text("400 questions")
    page.click("#accept-all")
    page.click("#confirm-yes")
    user.has_decided(400)
    expect(page.locator("#notice")).to_contain_text("Nothing is left")
    assert user.decided() == {at: f"e{at}" for at in range(400)}
    page.click("#counts .nil")
    page.fill("#low", "0")
    expect(page.locator(".entry")).to_contain_text("×19")
    page.click("#undo")
    user.has_decided(0)


@both
def test_the_threshold_shows_at_once(user):
    page = user.start()
    expect(page.locator("#threshold-effect")).to_have_text("3 links")
    page.locator("#threshold").fill("1")
    expect(page.locator("#threshold-effect")).to_have_text("0 links")
    if user.served:
        assert "linked" not in user.links()["status"]
        user.go("Alder Lane")
        user.press("1", decided=1)
        page.click("#learn")
        expect(page.locator("#message")).to_contain_text("The model stays as it is")
    else:
        expect(page.locator("#message")).to_contain_text("--threshold 1")


@both
def test_any_text_stays_text_and_in_view(user):
    long, arabic = "Alder " + "very long " * 40 + "end", "مدينة الرياض"
    header = ",".join(["place", *(f"c{at}" for at in range(70))])
    rows = "".join(f"{text}{',7' * 69},last\n" for text in (CODE, long, arabic, "Springfield"))
    page = user.start(KB + f"r,{arabic},,town,,\n", f"{header}\n{rows}")
    for width in (768, 1024):
        page.set_viewport_size({"width": width, "height": 700})
        for selector in ("#accept", "#reject", "#search", "#threshold", "#undo", ".candidate >> nth=0"):
            expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    expect(page.locator("tr.current td")).to_have_count(71)
    user.go(long)
    user.go(arabic)
    expect(page.locator("#mention")).to_have_css("direction", "rtl")
    user.go(CODE)
    page.keyboard.type("onerror")
    expect(page.get_by_role("option", name="onerror")).to_be_visible()
    assert (page.title(), page.locator("img").count()) == ("Check the links · tabel", 0)


@both
def test_a_paper_shows_whole_tables_and_names_the_source(user, tabel):
    worlds.write_science(Path())
    methods = Path("kb/methods.json")
    methods.write_text(methods.read_text().replace("is a method", "is a **good** [method](https://example.org)"))
    tabel.link("papers", "--kb", "kb")
    page = user.open()
    page.select_option("#column", "method")
    page.select_option("#status", "sure")
    expect(page.locator("#source")).to_contain_text("] Learning with ")
    expect(page.locator(".candidate").first).to_contain_text("is a good method.")
    expect(page.locator("#sheet")).to_contain_text("Accuracy of each model.")
    expect(page.locator("#sheet tr")).to_have_count(6)
    expect(page.locator("#sheet")).not_to_contain_text("<ref")


@pytest.mark.parametrize("served", [False])
def test_a_report_loads_a_saved_file_and_counts_what_it_leaves_out(user, tabel):
    tabel.ids(KB, TABLE + "Quux,9\n" * 20, "--column", "place")
    page = user.open("--most", 9)
    expect(page.locator("#left-out")).to_contain_text("Left out: 19 cells")
    for content, message in (("[1]", "not a decisions file"), ('[{"mention": "a", "entity_id": "q"}]', "has no id")):
        Path("saved.json").write_text(content)
        page.set_input_files("#file", "saved.json")
        expect(page.locator("#message")).to_contain_text(message)
    Path("saved.json").write_text('[{"mention": " QUUX", "entity_id": "b"}]')
    page.set_input_files("#file", "saved.json")
    user.has_decided(22)
    assert list(user.decided().values()) == ["b"] * 22
    user.open("--most", 1, "--no-kb-names")
    assert "Zelkova" not in Path("review.html").read_text("utf-8")


def test_a_killed_server_has_lost_nothing_and_the_tab_goes_on(user, tabel):
    def start(port):
        server = subprocess.Popen([*worlds.COMMAND, "serve", "--port", port], stdout=subprocess.PIPE, text=True)
        user.stack.enter_context(server)
        user.stack.callback(server.kill)
        return server, server.stdout.readline().split()[-1]

    tabel.ids(KB, TABLE, "--column", "place")
    server, url = start("0")
    user.page.goto(url)
    user.go("Quux")
    user.press("0", decided=2)
    user.go("Alder Lane")
    server.kill()
    server.wait()
    user.press("Enter", decided=2)
    expect(user.page.locator("#message")).to_contain_text("does not answer")
    start(url.rstrip("/").rpartition(":")[2])
    user.press("Enter", decided=3)
    assert user.decided() == {0: "a", 3: None, 6: None}
    with user.page.expect_download() as download:
        user.page.click("#download")
        user.page.click("[value='linked.xlsx']")
    assert Path(download.value.path()).read_bytes().startswith(b"PK")
