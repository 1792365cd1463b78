"""A running `tabel serve`, and a small job to review."""

import json
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from tabel_cli.kb.inputs import KBInput
from tabel_cli.service.app import address, listen, server_of
from tabel_cli.service.guard import Access
from tabel_cli.service.served import Served

CODE = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>"
KB = f"""id,name,aliases,types,state,zip
s1,Springfield,,town,Ohio,00501
s2,Springfield,,town,Iowa,00602
a,Alder Lane,,road,Utah,
b,Birch Road,Birkenweg,road,Maine,
z/1?a=b&c+d,Zelkova Square,,square,Texas,
x,{CODE},,road,{CODE},
"""
TABLE = f"""place,count
Alder Lane,1
Springfield,2
Birch Road,3
Quux,4
{CODE},5
Springfield,6
quux,7
Springfield,8
"""
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)


class Client:
    def __init__(self, url):
        self.url, self.results = url, None

    def send(self, path, body=None, method=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            with _DIRECT.open(urllib.request.Request(self.url + path, body, headers, method=method)) as response:
                return Reply(response.status, response.headers, response.read())
        except urllib.error.HTTPError as error:
            return Reply(error.code, error.headers, error.read())

    def form(self, **fields):
        return self.send("reconcile", urlencode({name: json.dumps(value) for name, value in fields.items()}).encode())

    def call(self, name, /, **asked):
        return self.send(f"api/{name}", json.dumps({"results": self.results, "since": -1} | asked).encode())

    def open(self):
        opened = self.call("open").json
        self.results = opened["results"]
        return opened


@contextmanager
def serving(kb=None, **access):
    """The workspace in the current folder, on a thread of this process."""
    access = Access(**access)
    server = server_of(Served(Path("tabel-work"), kb and KBInput((Path(kb),))), access)
    server.force_exit = True
    with listen("127.0.0.1", 0) as listener:
        client, thread = Client(address(listener, access)), threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
