"""Kill `tabel link` at seeded random moments, run it again, and compare with an unbroken run."""

import subprocess
import sys
import time
from collections import Counter
from random import Random

import data
import polars as pl

from tabel_cli.runner.workspace import STAGES

KILLS = 50


def shards(workspace):
    return {path: path.stat().st_mtime_ns for stage in STAGES for path in (workspace / stage).glob("[0-9]*.parquet")}


def doing(workspace):
    """The step that the kill interrupted."""
    if not (workspace / "kb" / "tabel-index.json").exists():
        return "index"
    counts = [len(list((workspace / stage).glob("[0-9]*.parquet"))) for stage in STAGES]
    if not (workspace / "runs").exists():
        return "ingest"
    return "export" if counts[-1] == counts[0] else STAGES[1 + counts[1:].index(min(counts[1:]))]


def main():
    arguments, random, counts = data.parser(__doc__).parse_args(), Random(0), Counter()
    work, workspace = arguments.work, arguments.work / "kills"
    pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet").top_k(20_000, by=["popularity", "id"]).write_parquet(
        work / "famous.parquet"
    )
    link = ["link", data.tables_of(arguments, "dev"), "--kb", work / "famous.parquet", "--shard-size", 40]
    link += ["--out", work / "links.parquet", "-w", workspace]
    data.fresh(workspace)
    _, seconds, _ = data.tabel(*link)
    unbroken = pl.read_parquet(work / "links.parquet")
    # One kill in three waits for a file of some stage, since the quick stages would seldom be hit by chance.
    while counts.total() < KILLS:
        data.fresh(workspace)
        awaited = workspace / STAGES[counts.total() // 3 % 3] / f"{random.randrange(4):05}.parquet"
        with subprocess.Popen([sys.executable, "-m", "tabel_cli", *map(str, link)], stderr=subprocess.DEVNULL) as run:
            if counts.total() % 3:
                time.sleep(random.uniform(0.1, 1) * seconds)
            while not counts.total() % 3 and not awaited.exists():
                time.sleep(0.0002)
            run.kill()
        if run.returncode:
            step, kept = doing(workspace), shards(workspace)
            data.tabel(*link)
            assert pl.read_parquet(work / "links.parquet").equals(unbroken), f"other links after a kill in {step}"
            assert kept.items() <= shards(workspace).items(), f"a finished shard was redone after a kill in {step}"
            counts[step] += 1
    data.show(
        "kills", [{"killed in": step, "reruns with the same links": count} for step, count in counts.items()], work
    )


if __name__ == "__main__":
    main()
