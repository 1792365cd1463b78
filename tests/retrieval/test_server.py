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
from tabel_cli.retrieval import server
from tabel_cli.retrieval.server import Server

PAIRS = [({}, {"n": 0}), ({}, {"n": 1})]


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.headers["authorization"], body))
        status, answer = self.server.answers.pop(0)
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST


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
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem -addext"
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    scripted.get_request = lambda: (context.wrap_socket(scripted.socket.accept()[0], server_side=True), ("", 0))
    monkeypatch.setenv("TABEL_ES_URL", f"https://127.0.0.1:{scripted.server_port}")
    with pytest.raises(TabelError, match="certificate is not trusted"):
        Server().request("GET", "/")
    monkeypatch.setenv("TABEL_ES_CA_CERTS", "cert.pem")
    scripted.answers.append((200, {"ok": 1}))
    assert Server().request("GET", "/") == (200, {"ok": 1})
