"""A model's folder. Its manifest says what kind of model it holds, and so which stages can use it."""

from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic, write_json
from tabel_cli.fingerprints import content_digest, fingerprint
from tabel_cli.migrations import newest_format, read_manifest

MANIFEST = "tabel-model.json"
TRAINING = "tabel-training"  # the subfolder of checkpoints, which also marks the folder as tabel's
SHIPPED = Path(__file__).parent.parent / "shipped"


def shipped(papers: bool) -> Path:
    return SHIPPED / ("papers" if papers else "tables")


def make_model_folder(folder: Path) -> None:
    """It refuses a folder that holds anything but a model."""
    is_ours = (folder / MANIFEST).exists() or (folder / TRAINING).exists()
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not is_ours):
        raise TabelError(f"{folder} already holds other files; give --out a new or empty folder")
    (folder / TRAINING).mkdir(parents=True, exist_ok=True)


def save_model(folder: Path, kind: str, description: dict[str, Any], files: dict[str, bytes]) -> None:
    make_model_folder(folder)
    for name, content in files.items():
        with atomic(folder / name) as partial:
            partial.write_bytes(content)
    content_hash = content_digest([folder / name for name in files])
    sealed = {"files": list(files), "content": content_hash, "digest": fingerprint(description, content_hash)}
    write_json(folder / MANIFEST, {"format": newest_format("model"), "kind": kind} | sealed | description)
    for checkpoint in (folder / TRAINING).glob("*.checkpoint"):
        checkpoint.unlink()
    if not any((folder / TRAINING).iterdir()):
        (folder / TRAINING).rmdir()


def describe(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise TabelError(f'{folder}: not a model; give a folder that `tabel train` wrote, or "builtin"')
    return read_manifest(folder / MANIFEST, "model")
