"""What a real server does not do on demand: rejections, partial results, keys and TLS."""

import base64
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tabel_cli import TabelError
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index
from tabel_cli.retrieval import server
from tabel_cli.retrieval.elasticsearch import ensure_indexed, index_name
from tabel_cli.retrieval.server import Server

PAIRS = [({}, {"n": 0}), ({}, {"n": 1})]


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.headers["authorization"], body))
        status, answer = self.server.answers.pop(0)
        if status is None:
            return  # the connection drops
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

    do_GET = do_PUT = do_POST


@pytest.fixture
def scripted(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Scripted) as stub:
        stub.seen, stub.answers = [], []
        monkeypatch.setenv("TABEL_ES_URL", f"http://127.0.0.1:{stub.server_port}")
        monkeypatch.setattr(server, "FIRST_WAIT", 0)
        threading.Thread(target=stub.serve_forever, args=(0.01,)).start()
        yield stub
        stub.shutdown()


@pytest.mark.parametrize("setback", [{"status": 429, "error": {}}, {"timed_out": True}, {"_shards": {"failed": 1}}])
def test_only_rejected_and_partial_items_are_sent_again(scripted, setback):
    scripted.answers += [(429, {}), (200, [{"ok": 0}, setback]), (200, [{"ok": 1}])]
    assert Server().batch("/", PAIRS, list) == [{"ok": 0}, {"ok": 1}]
    assert scripted.seen[-1][1] == b'{}\n{"n":1}\n'


def test_a_failed_item_and_a_server_that_stays_busy(scripted):
    scripted.answers += [(200, [{}, {"status": 400, "error": {"reason": "too many clauses"}}]), *[(429, {})] * 8]
    for message in ("too many clauses", "answered 429"):
        with pytest.raises(TabelError, match=message):
            Server().batch("/", PAIRS, list)


FULL = {"error": {"type": "cluster_block_exception", "reason": "disk usage exceeded flood-stage watermark"}}


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([(429, FULL)], "takes no writes: disk usage exceeded"),
        ([(200, [{}, FULL | {"status": 429}])], "takes no writes: disk usage exceeded"),
        ([(403, {"error": {"root_cause": [{"reason": "action [bulk] is unauthorized"}]}})], r"action \[bulk\] is"),
        ([(413, None)] * 2, "even one item too large .413.; raise its http.max_content_length"),
        ([(None, None)] * 8, "no usable answer"),
    ],
)
def test_a_failure_keeps_its_reason(scripted, answers, message):
    scripted.answers += answers
    with pytest.raises(TabelError, match=message):
        Server().batch("/", PAIRS, list)
    assert len(scripted.seen) == len(answers)


def test_a_dropped_request_is_repeated_and_a_large_one_halved(scripted):
    scripted.answers += [(None, None), (413, None), (200, [{"ok": 0}]), (200, [{"ok": 1}])]
    assert Server().batch("/", PAIRS, list) == [{"ok": 0}, {"ok": 1}]
    assert [body.count(b"n") for _, body in scripted.seen] == [2, 2, 1, 1]


def test_serverless_is_not_told_what_it_decides_itself(scripted):
    Path("kb.csv").write_text("id,name\nb,Brest\n")
    index = current_index(KBInput((Path("kb.csv"),)), Path("index"))
    refusal = {"error": {"reason": "Settings [index.number_of_shards] are not available in serverless mode"}}
    done = {index_name(index): {"mappings": {"_meta": {"owner": "tabel", "complete": True}}}}
    scripted.answers += [(404, {}), (400, refusal), (200, {}), (200, done), (200, {"count": 1})]
    ensure_indexed(index)
    assert [(b"number_of_shards" in body, b"_source" in body) for _, body in scripted.seen[1:3]] == [(1, 1), (0, 0)]


@pytest.mark.parametrize(
    ("secrets", "header"),
    [
        ({"API_KEY": "hush"}, "ApiKey hush"),
        ({"USER": "me", "PASSWORD": "hush"}, f"Basic {base64.b64encode(b'me:hush').decode()}"),
    ],
)
def test_secrets_go_into_the_header_and_nowhere_else(tabel, web, scripted, monkeypatch, secrets, header):
    for name, value in secrets.items():
        monkeypatch.setenv(f"TABEL_ES_{name}", value)
    scripted.answers.append((401, {}))
    said = tabel.error("link", "tables.jsonl", "--kb", "kb.parquet", "--backend", "elasticsearch")
    assert (scripted.seen[0][0], "refused access" in said, "hush" in said) == (header, True, False)
    files = [path for path in Path("tabel-work").rglob("*") if path.is_file() and path.name != "pieces.txt"]
    assert not any(b"hush" in path.read_bytes() for path in files)


def test_tls_needs_a_trusted_certificate(scripted, monkeypatch):
    """The authority states no key usage, as Elasticsearch's own does not, and the checks are those of Python 3.13."""
    usual = ssl.create_default_context

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=node -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1",
    ):
        subprocess.run(f"openssl req -x509 -newkey rsa:2048 -nodes {options}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    scripted.get_request = lambda: (context.wrap_socket(scripted.socket.accept()[0], server_side=True), ("", 0))
    monkeypatch.setenv("TABEL_ES_URL", f"https://127.0.0.1:{scripted.server_port}")
    with pytest.raises(TabelError, match=r"certificate is not trusted \(unable to get local issuer"):
        Server().request("GET", "/")
    monkeypatch.setenv("TABEL_ES_CA_CERTS", "ca.pem")
    scripted.answers.append((200, {"ok": 1}))
    assert Server().request("GET", "/") == (200, {"ok": 1})
    monkeypatch.setenv("TABEL_ES_URL", f"https://localhost:{scripted.server_port}")
    with pytest.raises(TabelError, match="Hostname mismatch"):
        Server().request("GET", "/")
