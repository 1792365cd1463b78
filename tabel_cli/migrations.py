"""The manifests of workspaces, indexes and models, and the steps that bring an older one up to date.

A step takes the manifest of one format, and returns the keys that differ in the next. A new step in `STEPS` makes a
new format. Steps run in memory whenever a manifest is read, so an old folder opens even where it cannot be written.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from tabel_cli.errors import TabelError

Manifest = dict[str, Any]
FIRST_EMBEDDING = "eaf739d1df611cece9d705f5"  # format 1 recorded no embedding, as there was only this one


def _workspace_2(manifest: Manifest) -> Manifest:
    """The inputs stand apart from the settings. The runner gives the old decisions to their KB when it next runs."""
    settings, ingested = dict(manifest["settings"]), manifest["ingested"]
    inputs = {name: settings.pop(name) for name in ("tables", "kb", "index")}
    return inputs | {"settings": settings, "ingested": ingested and ingested | {"states": []}}


STEPS: dict[str, list[Callable[[Manifest], Manifest]]] = {
    "workspace": [_workspace_2],
    "index": [lambda manifest: {}],  # `Index` adds the arrays that format 1 lacks, in the user's cache
    "model": [lambda manifest: {"feature_version": 1, "embedding": FIRST_EMBEDDING}],
}


def newest_format(kind: str) -> int:
    return len(STEPS[kind]) + 1


def read_manifest(path: Path, kind: str) -> Manifest:
    """In the newest format. `written_format` is that of the files beside it."""
    try:
        manifest = orjson.loads(path.read_bytes())
        written = int(manifest["format"])
        if written > newest_format(kind):
            raise TabelError(f"{path.parent} was written by a newer tabel (format {written}); upgrade tabel")
        manifest.setdefault("written_format", written)
        for step in STEPS[kind][written - 1 :]:
            manifest = manifest | step(manifest)
    except (ValueError, KeyError, TypeError) as error:
        raise TabelError(f"{path} is damaged; restore it, or build the folder again under another name") from error
    return manifest | {"format": newest_format(kind)}
