"""A model's folder. Its manifest says what kind of model it holds, and so which stages can use it."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic, write_json
from tabel_cli.fingerprints import content_digest, fingerprint
from tabel_cli.migrations import newest_format, read_manifest

MANIFEST = "tabel-model.json"
TRAINING = "tabel-training"  # the subfolder of checkpoints, which also marks the folder as tabel's
SHIPPED = Path(__file__).parent.parent / "shipped"
# The module with each kind's `load(folder, manifest, device)`, and the stages that the kind serves.
KINDS = {
    "builtin": ("models.builtin.ranker", ("disambiguate", "link-rows-cols")),
    "builtin-papers": ("papers.builtin.model", ("classify-cells", "match-sources", "disambiguate", "link-rows-cols")),
    "s2abel-ctc": ("papers.s2abel.models", ("classify-cells",)),
    "s2abel-asm": ("papers.s2abel.models", ("match-sources",)),
    "s2abel-dr": ("papers.s2abel.models", ("retrieve",)),
    "s2abel-ed": ("papers.s2abel.models", ("disambiguate",)),
    "rocel": ("models.rocel.reranker", ("link-rows-cols", "retrieve")),
    "llm": ("models.rocel.llm", ("link-rows-cols",)),
    "entity-vectors": ("models.rocel.dense", ("retrieve",)),
}


def shipped(papers: bool) -> Path:
    return SHIPPED / ("papers" if papers else "tables")


def claim(folder: Path) -> None:
    """Refuse a folder that holds anything but a model."""
    is_ours = (folder / MANIFEST).exists() or (folder / TRAINING).exists()
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not is_ours):
        raise TabelError(f"{folder} already holds other files; give --out a new or empty folder")
    (folder / TRAINING).mkdir(parents=True, exist_ok=True)


def save_model(folder: Path, kind: str, description: dict[str, Any], files: dict[str, bytes]) -> None:
    claim(folder)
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
    manifest = read_manifest(folder / MANIFEST, "model")
    if manifest["kind"] not in KINDS:
        raise TabelError(f'{folder}: this tabel knows no model of kind "{manifest["kind"]}"; upgrade tabel')
    return manifest


def stages_of(folder: Path) -> tuple[str, ...]:
    return KINDS[describe(folder)["kind"]][1]


def model_module(name: str) -> Any:
    try:
        return import_module(f"tabel_cli.{name}")
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "transformers"):
            raise
        raise TabelError(
            'this model needs PyTorch and transformers: run pip install ".[neural]" in tabel\'s folder'
        ) from error


def load_model(folder: Path, device: str = "auto") -> Any:
    return _load(folder, fingerprint(describe(folder)), device)


@lru_cache(maxsize=8)
def _load(folder: Path, digest: str, device: str) -> Any:
    manifest = describe(folder)
    if content_digest([folder / name for name in manifest["files"]]) != manifest["content"]:
        raise TabelError(f"{folder}: its files are damaged or half written; copy or train it again")
    return model_module(KINDS[manifest["kind"]][0]).load(folder, manifest, device)
