"""Public KBs, and the files that their publishers offer."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

import orjson

from tabel_cli.downloads import Download, NotPublished, described, download, text_at
from tabel_cli.errors import TabelError
from tabel_cli.locks import locked


class PublicKB(NamedTuple):
    host: str
    files: Callable[[str, Path], list[Download]]  # given the host, and the folder that may hold a part of them


def _papers_with_code(host: str, folder: Path) -> list[Download]:
    """The site's last snapshot, on the Hugging Face Hub. The Hub lists each file with its SHA-256."""
    files = []
    for part in ("methods", "datasets", "papers-with-abstracts"):
        repository = f"datasets/pwc-archive/{part}"
        listing = f"{host}/api/{repository}/tree/main/data"
        try:
            own = [
                Download(
                    f"{host}/{repository}/resolve/main/{quote(entry['path'])}",
                    f"{part}-{quote(PurePosixPath(entry['path']).name, safe='')}",
                    int(entry["size"]),
                    ("sha256", entry["lfs"]["oid"]) if entry.get("lfs") else None,
                    entry["oid"],
                )
                for entry in orjson.loads(text_at(listing))
                if entry["path"].endswith(".parquet")
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise TabelError(f"{listing}: not a list of files") from error
        if not own:
            raise TabelError(f"{listing}: lists no Parquet file")
        files += own
    return files


def _blink(host: str, folder: Path) -> list[Download]:
    return [described(f"{host}/BLINK/entity.jsonl", "entity.jsonl")]


def _wikidata(host: str, folder: Path) -> list[Download]:
    """The dump that the folder has begun, or else the newest. A dump is whole once its checksum is listed."""
    root = f"{host}/wikidatawiki/entities"
    dates = sorted(set(re.findall(r'href="(\d{8})/"', text_at(f"{root}/"))), reverse=True)
    begun = {file.name: file.name.split("-")[1] for file in folder.glob("*wikidata-*-all.json.gz*")}
    for name in (name for name, date in begun.items() if date not in dates):
        raise TabelError(f"{folder / name} is of a dump that is no longer offered; remove it, or choose another --out")
    for date in [*begun.values()] or dates:
        name = f"wikidata-{date}-all.json.gz"
        with suppress(NotPublished):
            sums = text_at(f"{root}/{date}/wikidata-{date}-sha1sums.txt")
            if listed := re.search(rf"^([0-9a-f]{{40}})\s+\*?{re.escape(name)}\s*$", sums, re.MULTILINE):
                return [described(f"{root}/{date}/{name}", name, ("sha1", listed[1]))]
    raise TabelError(f"{root}/: no finished JSON dump is there")


PUBLIC_KBS = {
    "pwc": PublicKB("https://huggingface.co", _papers_with_code),
    "blink": PublicKB("https://dl.fbaipublicfiles.com", _blink),
    "wikidata": PublicKB("https://dumps.wikimedia.org", _wikidata),
}


def files_of(name: str, folder: Path, mirror: str | None = None) -> list[Download]:
    if name not in PUBLIC_KBS:
        raise TabelError(f'no public KB is called "{name}"; choose from {", ".join(PUBLIC_KBS)}')
    if mirror and not mirror.startswith(("http://", "https://")):
        raise TabelError("--mirror takes an address that starts with https:// or http://")
    return PUBLIC_KBS[name].files((mirror or PUBLIC_KBS[name].host).rstrip("/"), folder)


def fetch(files: Sequence[Download], folder: Path) -> None:
    with locked(folder / ".tabel-fetch.lock", f"another tabel run is downloading into {folder}"):
        needed, free = sum(file.left(folder) for file in files), shutil.disk_usage(folder).free
        if needed > free:
            raise TabelError(f"{folder}: {needed:,} more bytes are needed, and {free:,} are free; choose another --out")
        for file in files:
            download(file, folder)
