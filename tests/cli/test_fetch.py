"""`tabel fetch`, against a loopback server that is laid out as each publisher's."""

import gzip
import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest

BLINK = "/BLINK/entity.jsonl"
ENTITIES = b"".join(b'{"title": "Lake %d", "text": "A lake.", "idx": "?curid=%d"}\n' % (at, at) for at in range(50))


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if "/resolve/" in self.path and "?" not in self.path:  # as the Hub sends each file on to its store
            self.send_response(302)
            self.send_header("Location", self.path + "?stored")
            return self.end_headers()
        if (body := server.files.get(self.path.partition("?")[0])) is None:
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.takes_ranges
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.end_headers()
        if self.command == "GET":
            sent = body[start : server.cuts.pop(self.path, None)]
            server.sent.append(len(sent))
            self.wfile.write(sent)
        return None

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.cuts, server.sent, server.takes_ranges = {BLINK: ENTITIES}, {}, [], True
        server.mirror = ("--mirror", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def publish_dump(server, date, body):
    root, name = "/wikidatawiki/entities/", f"wikidata-{date}-all.json.gz"
    server.files[root] = server.files.get(root, b"") + f'<a href="{date}/">{date}/</a>\n'.encode()
    if body:
        server.files[f"{root}{date}/{name}"] = body
        server.files[f"{root}{date}/wikidata-{date}-sha1sums.txt"] = (
            f"{hashlib.sha1(body).hexdigest()}  {name}".encode()
        )
    return f"{root}{date}/{name}"


def test_the_size_is_stated_before_anything_is_downloaded(tabel, server):
    assert "3.0 kB to download" in tabel("fetch", "blink", "--dry-run", *server.mirror).out
    assert server.sent == []
    assert not Path("blink").exists()


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_download_resumes_and_is_not_repeated(tabel, server, takes_ranges):
    server.cuts[BLINK], server.takes_ranges = 1000, takes_ranges
    assert "cut off at 1,000" in tabel.error("fetch", "blink", *server.mirror)
    assert not Path("blink/entity.jsonl").exists()
    tabel("fetch", "blink", *server.mirror)
    tabel("fetch", "blink", *server.mirror)
    assert Path("blink/entity.jsonl").read_bytes() == ENTITIES
    assert server.sent == [1000, len(ENTITIES) - 1000 * takes_ranges]


def test_two_versions_of_a_file_are_never_mixed(tabel, server):
    server.cuts[BLINK] = 1000
    tabel.error("fetch", "blink", *server.mirror)
    server.files[BLINK] = ENTITIES.upper()
    tabel("fetch", "blink", *server.mirror)
    assert Path("blink/entity.jsonl").read_bytes() == ENTITIES.upper()
    assert list(Path("blink").glob("*.part")) == []


def test_a_file_of_the_user_is_not_replaced(tabel, server):
    Path("entity.jsonl").write_text("mine")
    assert "not the published file" in tabel.error("fetch", "blink", "--out", ".", *server.mirror)
    assert Path("entity.jsonl").read_text() == "mine"


def test_wikidata_takes_the_newest_finished_dump_and_stays_with_it(tabel, server):
    item = {"type": "item", "id": "Q1", "labels": {"en": {"value": "Lake Orm"}}}
    dump = gzip.compress(f"[\n{json.dumps(item)}\n]\n".encode())
    publish_dump(server, "20250101", b"older")
    server.cuts[publish_dump(server, "20250108", dump)] = 20
    publish_dump(server, "20250110", None)
    tabel.error("fetch", "wikidata", *server.mirror)
    publish_dump(server, "20250115", b"newer")
    tabel("fetch", "wikidata", *server.mirror)
    assert Path("wikidata/wikidata-20250108-all.json.gz").read_bytes() == dump
    assert "1 entities" in tabel("index", "wikidata").out


def test_a_damaged_download_is_refused(tabel, server):
    server.files[publish_dump(server, "20250101", b"right")] = b"wrong"
    assert "checksum" in tabel.error("fetch", "wikidata", *server.mirror)
    assert list(Path("wikidata").glob("*wikidata*")) == []


def test_papers_with_code_is_fetched_as_a_kb(tabel, server):
    site = "https://paperswithcode.com"
    parts = {
        "methods": {"url": f"{site}/method/foonet", "name": "FooNet"},
        "datasets": {"url": f"{site}/dataset/barqa", "name": "BarQA"},
        "papers-with-abstracts": {"paper_url": f"{site}/paper/foo", "title": "Foo"},
    }
    for part, record in parts.items():
        pl.DataFrame([record]).write_parquet(stream := io.BytesIO())
        body, path = stream.getvalue(), "data/train-00000-of-00001.parquet"
        entry = {"path": path, "size": len(body), "oid": "1", "lfs": {"oid": hashlib.sha256(body).hexdigest()}}
        server.files[f"/api/datasets/pwc-archive/{part}/tree/main/data"] = json.dumps([entry]).encode()
        server.files[f"/datasets/pwc-archive/{part}/resolve/main/{path}"] = body
    tabel("fetch", "pwc", *server.mirror)
    assert "2 entities" in tabel("index", "pwc").out


def test_errors_name_their_cause(tabel, server):
    assert "choose from pwc, blink, wikidata" in tabel.error("fetch", "dbpedia", *server.mirror)
    assert "404" in tabel.error("fetch", "pwc", *server.mirror)
