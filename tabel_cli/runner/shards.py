"""A folder of numbered Parquet shards, each of which carries its fingerprint."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tabel_cli.errors import TabelError
from tabel_cli.files import PARTIAL, atomic

_FINGERPRINT = b"tabel.fingerprint"


@dataclass(frozen=True)
class ShardFolder:
    folder: Path
    schema: pl.Schema

    def path(self, shard_id: int) -> Path:
        return self.folder / f"{shard_id:05}.parquet"

    def fingerprint(self, shard_id: int) -> str | None:
        """None for a shard that is missing, cut off or not tabel's."""
        try:
            found = (pq.read_schema(self.path(shard_id)).metadata or {}).get(_FINGERPRINT)
        except (OSError, pa.ArrowException, UnicodeError):
            return None
        return found.decode(errors="replace") if found else None

    def write(self, shard_id: int, frame: pl.DataFrame, fingerprint: str) -> None:
        table = frame.select(self.schema.names()).cast(self.schema).to_arrow()
        with atomic(self.path(shard_id)) as partial:
            marked = table.replace_schema_metadata({_FINGERPRINT: fingerprint})
            pq.write_table(marked, partial, compression="zstd", write_page_checksum=True)

    def read(self, shard_id: int, fingerprint: str) -> pl.DataFrame:
        path = self.path(shard_id)
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                table = file.read()
        except (OSError, pa.ArrowException) as error:
            if self.fingerprint(shard_id):
                path.unlink()
            raise TabelError(f"{path} is missing or damaged; run the command again to redo it") from error
        if (table.schema.metadata or {}).get(_FINGERPRINT) != fingerprint.encode():
            raise TabelError(f"{path} was changed by another run; run the command again")
        later = (pl.lit(None, kind).alias(name) for name, kind in self.schema.items() if name not in table.column_names)
        return pl.DataFrame(table).with_columns(later)  # an earlier release wrote fewer columns

    def trim(self, count: int) -> None:
        """Remove the shards of a larger, earlier input, and what killed runs left half written."""
        for path in self.folder.glob("[0-9]*.parquet"):
            if path.stem.isdigit() and int(path.stem) >= count and self.fingerprint(int(path.stem)):
                self.path(int(path.stem)).unlink()
        for path in self.folder.glob(f".*{PARTIAL}"):
            path.unlink()
