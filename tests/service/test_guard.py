import http.client
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from reviewing import KB, TABLE, Client, serving

from tabel_cli.service.guard import Access

TOKEN = "0123456789abcdef"


@pytest.fixture(autouse=True)
def _kb():
    Path("kb.csv").write_text(KB)


def test_another_site_can_neither_read_nor_change(tabel):
    tabel.ids(KB, TABLE, "--column", "place")
    with serving(origins=("https://refine.example",)) as client:
        own, results = client.url.rstrip("/"), client.open()["results"]
        decision = b'{"results": "%s", "since": 0, "answers": [[0, true, "b"]], "cleared": []}' % results.encode()
        for origin in ("https://site.example", "null", "http://localhost:3333", "https://refine.example"):
            assert client.send("api/decide", decision, Origin=origin).status == 403
            assert client.send("api/open", method="OPTIONS", Origin=origin).status == 403
        assert client.send("api/open", b"{}", Host="site.example", Origin="http://site.example").status == 403
        assert client.send("reconcile", Host="localhost.site.example").status == 403
        assert client.send("reconcile", Sec_Fetch_Site="cross-site", Sec_Fetch_Mode="no-cors").status == 403
        assert tabel("decisions", "--json").json == []
        assert client.send("").headers["Content-Security-Policy"] == "frame-ancestors 'none'"

        for origin in ("http://localhost:3333", "http://127.0.0.1:3333", "https://refine.example"):
            assert client.send("reconcile", Origin=origin).headers["Access-Control-Allow-Origin"] == origin
            asked = client.send("reconcile", method="OPTIONS", Origin=origin, Access_Control_Request_Method="POST")
            assert asked.status == 200
        for origin in ("https://site.example", "null", "http://localhost.site.example", "http://refine.example"):
            assert client.send("reconcile", Origin=origin).status == 403
        assert client.send("reconcile?callback=f").body.startswith(b"{")  # JSONP would let any site read it
        assert client.send("api/decide", decision, Origin=own).json["decided"]["id"] == ["b"]


def test_a_token_guards_every_path_and_is_in_the_manifest():
    with serving("kb.csv", token=TOKEN) as client:
        bare = Client(client.url.removesuffix(f"{TOKEN}/"))
        for path in ("", "reconcile", "reconcile/preview?id=a", f"{TOKEN[:-1]}/reconcile", f"{TOKEN}x/", "%C3%A9/"):
            assert bare.send(path).status == 403
        assert bare.send(TOKEN).status == 200
        assert client.send("reconcile").json["view"]["url"] == client.url + "reconcile/preview?id={{id}}"
        assert client.send("reconcile", Host="tabel.example").status == 200
        assert client.send("api/open", b"{}", Origin="http://localhost:3333").status == 403


def test_only_loopback_goes_without_a_token():
    assert {Access.of(host, None, ()).token for host in ("127.0.0.1", "::1", "localhost")} == {None}
    tokens = {Access.of(host, None, ()).token for host in ("0.0.0.0", "::", "", "192.0.2.1", "tabel.example")}
    assert len(tokens - {None}) == 5


def test_an_oversized_request_is_refused_before_it_is_sent():
    with serving("kb.csv") as client:
        for path in ("/reconcile", "/api/open", "/api/decide"):
            connection = http.client.HTTPConnection(urlsplit(client.url).netloc, timeout=10)
            headers = {"Content-Length": str(10**9), "Content-Type": "application/x-www-form-urlencoded"}
            connection.request("POST", path, headers=headers)
            assert connection.getresponse().status == 413
        assert client.form(queries={str(at): {"query": "a"} for at in range(201)}).status == 413


def test_mistakes_in_the_command(tabel):
    assert "give --kb" in tabel.error("serve", "--port", 0)
    assert "at least 16" in tabel.error("serve", "--kb", "kb.csv", "--token", "short")
    assert "is no origin" in tabel.error("serve", "--kb", "kb.csv", "--allow-origin", "*")
    with serving("kb.csv") as client:
        assert "another --port" in tabel.error("serve", "--kb", "kb.csv", "--port", urlsplit(client.url).port)
