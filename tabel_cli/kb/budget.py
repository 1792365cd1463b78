"""Estimate what an index will need, and refuse at once one that cannot fit."""

import os
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from tabel_cli.errors import TabelError
from tabel_cli.files import plain_name, suffix, visible_files
from tabel_cli.kb.inputs import KBInput

# Bytes of index for each byte of the KB's text, and for each entity. Both are on the low side.
_DISK = (2.5, 400)
_MEMORY = (0.8, 150)
_COMPRESSION = 3
_BYTES_PER_ENTITY = 250
_MARKUP = {".json": 0.01, ".ttl": 0.2, ".nt": 0.2, ".rdf": 0.2}  # the share of a dump that is names and descriptions


def memory_budget() -> float:
    """Bytes: `TABEL_MEMORY_GB`, or else the job's or the machine's memory."""
    if os.environ.get("TABEL_MEMORY_GB"):
        return float(os.environ["TABEL_MEMORY_GB"]) * 1e9
    if int(os.environ.get("SLURM_MEM_PER_NODE") or 0):
        return int(os.environ["SLURM_MEM_PER_NODE"]) * 2**20
    return psutil.virtual_memory().total


def _size(path: Path) -> tuple[float, float]:
    """Bytes of text, and entities."""
    if path.suffix == ".parquet":
        try:
            footer = pq.read_metadata(path)
        except pa.ArrowException:
            return 0, 0  # the reader says what is wrong with it
        return sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups)), footer.num_rows
    size = path.stat().st_size * (1 if plain_name(path).name == path.name else _COMPRESSION)
    size = int(size * _MARKUP.get(suffix(path), 1))
    return size, size / _BYTES_PER_ENTITY


def check_room(source: KBInput, free_disk: int) -> None:
    if source.types:
        return  # a filter may keep any share of the files
    sizes = [_size(path) for path in visible_files(source.paths)]
    text, entities = sum(size for size, _ in sizes), sum(count for _, count in sizes)
    limits = {
        "disk": (_DISK, free_disk, "free some, or give --out a folder on another disk"),
        "memory": (_MEMORY, memory_budget(), "build it on a larger machine, or keep fewer entities with --type"),
    }
    for resource, ((per_byte, per_entity), limit, remedy) in limits.items():
        need = per_byte * text + per_entity * entities
        if need > limit:
            raise TabelError(
                f"{source.paths[0]}: its index needs about {need / 1e9:.2g} GB of {resource}, "
                f"and {limit / 1e9:.2g} GB is there; {remedy}"
            )
