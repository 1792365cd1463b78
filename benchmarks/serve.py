"""`tabel serve` and `tabel report`: how long users wait, and how much the first questions are worth."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from shutil import which
from urllib.parse import urlencode, urlsplit

import data
import lists
import polars as pl
from playwright.sync_api import sync_playwright

from tabel_cli.runner.review import cells_to_review
from tabel_cli.runner.runs import running
from tabel_cli.tables.decisions import narrowed
from tabel_cli.training.recipe.examples import documents_in

MENTIONS, DECISIONS, TYPED, QUERIES, BATCH, CLIENTS = 100_000, 100, 40, 2000, 10, 8
REVIEWED = ("records/amazon-google", "lists/report/dblp-scholar", "lists/report/companies-to-sp500")
ANSWERS, DRAWS = 100, 200
# From the key press until the decision is stored and the next question is drawn.
DECIDE = """async (key) => {
  const [main, started] = [document.querySelector("main"), performance.now()];
  document.getElementById("question").dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  if (main.ariaBusy !== "true") throw new Error("the key decided nothing");
  await new Promise((done) => new MutationObserver(done).observe(main, { attributeFilter: ["aria-busy"] }));
  main.getBoundingClientRect();
  return (performance.now() - started) / 1000;
}"""


def percentile_95(times):
    return statistics.quantiles(times, n=20)[-1]


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "tabel_cli", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def large_workspace(arguments):
    folder = data.fresh(arguments.work / "serve")
    folder.mkdir(parents=True)
    kb, table, _ = lists.job(arguments, MENTIONS, MENTIONS)
    kb.write_csv(folder / "kb.csv")
    table.write_csv(folder / "table.csv")
    workspace = "-w", folder / "work"
    data.tabel("link", folder / "table.csv", "--kb", folder / "kb.csv", "-o", folder / "links.csv", *workspace)
    data.tabel("report", folder / "warm.html", "--most", 10, *workspace)  # compiles whatever the page needs
    yield f"the report of {MENTIONS:,} mentions, s", data.tabel("report", folder / "review.html", *workspace)[1]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        started = time.perf_counter()
        with serving(*workspace) as url:
            listening = time.perf_counter()
            page.goto(url)
            page.wait_for_function("() => document.getElementById('mention').textContent")
            yield "from the command to the first question, s", time.perf_counter() - started
            yield "of which in the browser, s", time.perf_counter() - listening
            times = []
            for _ in range(DECISIONS):
                time.sleep(0.1)
                times.append(page.evaluate(DECIDE, "0"))
            yield "a decision in Chromium, 95th percentile, ms", 1000 * percentile_95(times)


def caller(url):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def call(path, body):
        connection.request("POST", path, body, {"Content-Type": "application/x-www-form-urlencoded"})
        response = connection.getresponse()
        if response.status != 200:
            sys.exit(response.read())
        return json.load(response)

    return call


def wiki(arguments):
    """Marked cells of `dev`, each with its row as properties. A first pass warms the index's pages."""
    queries = [
        {"query": text, "properties": [{"pid": pid, "v": cell} for at, (pid, cell) in others if at != col and cell]}
        for table in documents_in(data.tables_of(arguments, "dev"))
        for row, col, text in table.marked or []
        for others in [enumerate(zip(table.headers, table.rows[row], strict=False))]
    ]
    queries = list(enumerate(Random(0).sample(queries, QUERIES)))
    index = arguments.index or data.wiki_index(arguments).folder.parent
    with serving("--kb", index, "-w", data.fresh(arguments.work / "serve-wiki")) as url:

        def reconcile(own):
            call, found = caller(url), {}
            for first in range(0, len(own), BATCH):
                found |= call("/reconcile", urlencode({"queries": json.dumps(dict(own[first : first + BATCH]))}))
            return found

        reconcile(queries)
        alone, seconds = data.timed(lambda: reconcile(queries))
        yield f"reconciling in batches of {BATCH}, queries/s", QUERIES / seconds
        with ThreadPoolExecutor(CLIENTS) as clients:
            shares = [queries[at::CLIENTS] for at in range(CLIENTS)]
            parts, seconds = data.timed(lambda: list(clients.map(reconcile, shares)))
        yield f"the same from {CLIENTS} clients, in other batches, queries/s", QUERIES / seconds
        yield "answers that differ", sum(result != alone[key] for part in parts for key, result in part.items())

        call, names = caller(url), [query["query"] for _, query in queries[:TYPED]]
        call("/api/search", '{"text": "a"}')  # as the page does when it opens
        bodies = [json.dumps({"text": name[: end + 1]}) for name in names for end in range(min(len(name), 12))]
        times = [data.timed(lambda body=body: call("/api/search", body))[1] for body in bodies]
        yield "a keystroke's search, 95th percentile, ms", 1000 * percentile_95(times)


def questions_of(source, folder):
    """What each answer would settle, in the queue's order: cells with their `gold` ids and their `link`."""
    data.tabel("link", source / "table.csv", "--kb", source / "kb.csv", "-o", folder / "links.csv", "-w", folder)
    with running(folder, "link-rows-cols") as pipeline:
        [shard] = pipeline.all_shards()
        cells = cells_to_review(pipeline, [shard])
        distance = (pl.col("score") - pipeline.linker.threshold(papers=False)).abs()  # the page shows the nearest
        links = pipeline.linker.links(shard)[cells["mention_id"]].select("row", "col", link="entity_id")
        rows = pl.Series([row for row, _ in narrowed(shard, cells["mention_id"].to_list())])
    gold = pl.read_csv(source / "gold.csv", schema_overrides={"entity_id": str})
    gold = gold.select("row", "col", gold=pl.col("entity_id").fill_null("").str.split(" "))
    cells = cells.hstack(links).with_columns(pl.col("link").fill_null(""), own=pl.when(scope="row").then(rows))
    cells = cells.join(gold, on=["row", "col"], maintain_order="left").sort(
        "question", pl.when(pl.col("scope") != "row").then(distance), maintain_order=True
    )
    return cells.group_by("question", "own", maintain_order=True).agg("gold", "link").select("gold", "link").rows()


def reviewer(arguments):
    """It gives the gold answer of the cell that is shown, for all that the page settles by default.

    Where namesakes go row by row, each row takes one of its answers. It skips cells that have no label.
    """
    for name in arguments.sets:
        folder = data.fresh(arguments.work / "serve-reviewed")
        folder.mkdir(parents=True)
        gains, errors = [], 0
        for gold, links in questions_of(arguments.data / name, folder):
            answer = links[0] if links[0] in gold[0] else gold[0][0]
            before = sum(link not in right for link, right in zip(links, gold, strict=True))
            gains.append(before - sum(answer not in right for right in gold))
            errors += before
        by_chance = statistics.mean(sum(Random(seed).sample(gains, ANSWERS)) for seed in range(DRAWS))
        removed = sum(gains[:ANSWERS])
        figures = {"first 100 remove": removed, "random 100 remove": round(by_chance, 1)}
        yield {"set": name, "errors": errors} | figures | {"ratio": round(removed / by_chance, 1)}


if __name__ == "__main__":
    parser = data.parser(__doc__)
    parser.add_argument("--only", choices=["workspace", "wiki", "reviewer"])
    parser.add_argument("--index", help="a built index of wiki/kb")
    parser.add_argument("--sets", nargs="+", default=REVIEWED, help="for the reviewer")
    given = parser.parse_args()
    for part, measure in (("workspace", large_workspace), ("wiki", wiki)):
        if given.only in (None, part):
            figures = [{"work": work, "figure": round(figure, 2)} for work, figure in measure(given)]
            data.show(f"serve-{part}", figures, given.work)
    if given.only in (None, "reviewer"):
        data.show("serve-reviewer", list(reviewer(given)), given.work)
