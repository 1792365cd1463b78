"""Where the benchmarks' data is, and the plumbing that they share."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl

from tabel_cli.training.recipe.examples import index_of

WEB_SETS = ("wikilinks-r", "wikilinks-l", "t2d")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RECORD_SETS = ("abt-buy", "acm-dblp", "amazon-google")


def parser(description):
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    found.add_argument(
        "data", type=lambda path: Path(path).resolve(), help="the folder with wiki/, sci/, lists/ and the others"
    )
    found.add_argument("work", type=lambda path: Path(path).resolve(), help="a folder for indexes, models and results")
    return found


def wiki_index(arguments):
    return index_of(arguments.data / "wiki" / "kb", arguments.work / "wiki-index")


def tabel(*arguments):
    """Run the command in a new process. Returns its output, its seconds and its peak memory in GB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "tabel_cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: tabel {' '.join(command[3:])}")
    return output, time.perf_counter() - started, usage.ru_maxrss / 2**20


def evaluated(workspace, *options):
    return json.loads(tabel("evaluate", "--json", "-w", workspace, *options)[0])


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def tables_of(arguments, name):
    return arguments.data / "wiki" / name / "tables.jsonl.gz"


def judged(links, gold):
    """The links of the cells in a `gold.csv`, with `in_kb`, and `top` for whether the best candidate is right."""
    gold = pl.read_csv(gold, schema_overrides={"table_id": str, "entity_id": str}).rename({"entity_id": "gold"})
    cells = gold.join(pl.read_parquet(links), on=["table_id", "row", "col"], how="left", maintain_order="left")
    top = pl.col("gold").str.split(" ").list.contains(pl.col("best_id")).fill_null(False)
    return cells.with_columns(in_kb=pl.col("gold").is_not_null(), top=top)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def show(title, rows, work):
    """Print a Markdown table, and keep its figures as JSON."""
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    machine = f"{len(os.sched_getaffinity(0))} cores of {cpu[0]}, Python {platform.python_version()}"
    style = {"tbl_formatting": "MARKDOWN", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(**style, tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=100, tbl_width_chars=300):
        print(f"\n{title} ({machine})\n\n{pl.DataFrame(rows, strict=False, infer_schema_length=None)}", flush=True)
    (work / "results").mkdir(parents=True, exist_ok=True)
    (work / "results" / f"{title}.json").write_text(json.dumps({"machine": machine, "rows": rows}, indent=1))
