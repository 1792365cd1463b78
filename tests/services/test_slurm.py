import json
import subprocess
from pathlib import Path

import polars as pl
import pytest
import servers
from polars.testing import assert_frame_equal
from worlds import COMMAND

pytestmark = pytest.mark.services
LINK = ["link", "tables.jsonl", "--kb", "kb.parquet", "--shard-size", "6", "--out", "array.parquet"]
ON_SLURM = ["--executor", "slurm", "--cpus", "1", "--memory-gb", "3", "--partition", "main"]


@pytest.fixture(scope="module")
def cluster():
    with servers.slurm() as inside:
        yield inside


@pytest.fixture
def submit(cluster, web):
    def submit(*arguments):
        return subprocess.Popen([*cluster, *COMMAND, *arguments], stderr=subprocess.PIPE, text=True)

    return submit


def ended(run, status=0):
    said = run.communicate(timeout=240)[1]
    assert (run.returncode, "Traceback" in said) == (status, False), said
    return said


def test_an_array_is_split_at_the_limit_and_gives_the_local_links(tabel, submit):
    said = ended(submit(*LINK, *ON_SLURM))
    assert [line.partition(" has ")[2] for line in said.splitlines() if " has " in line] == ["3 task(s)", "1 task(s)"]
    assert_frame_equal(pl.read_parquet("array.parquet"), tabel.link("tables.jsonl", "--kb", "kb.parquet", "-w", "here"))


def test_the_users_own_view_of_the_queue_hides_no_job(submit, monkeypatch):
    monkeypatch.setenv("SQUEUE_STATES", "SUSPENDED")
    assert "again" not in ended(submit(*LINK, "--shard-size", "100", *ON_SLURM))
    scripts = [path.read_text() for path in Path("tabel-work").rglob("*.sh")]
    assert scripts and not any("wckey" in script for script in scripts)


def test_a_job_waits_for_nodes_that_may_come_back(submit, cluster):
    limit = [*cluster, "scontrol", "update", "PartitionName=main"]
    subprocess.run([*limit, "MaxNodes=0"], check=True)
    try:
        run = submit(*LINK, "--shard-size", "100", *ON_SLURM)
        assert any("waits for nodes" in line and "PartitionNodeLimit" in line for line in run.stderr)
    finally:
        subprocess.run([*limit, "MaxNodes=UNLIMITED"], check=True)
    ended(run)


def test_a_task_cancelled_midway_is_submitted_again(tabel, submit, cluster):
    run = submit(*LINK, "--shard-size", "12", *ON_SLURM)
    servers.wait_for(Path("tabel-work/classify-cells/00001.parquet").exists)
    tasks = subprocess.check_output([*cluster, "squeue", "-hro", "%i"], text=True).split()
    subprocess.run([*cluster, "scancel", *(task for task in tasks if task.endswith("_1"))], check=True)
    assert "submitting 1 unfinished task(s) again" in ended(run)
    assert_frame_equal(pl.read_parquet("array.parquet"), tabel.link("tables.jsonl", "--kb", "kb.parquet", "-w", "here"))


def test_a_shard_that_always_fails_ends_the_run_and_shows_in_status(tabel, submit):
    tabel("ingest", "tables.jsonl")
    Path("tabel-work/classify-cells").write_text("in the way")
    assert "1 task(s) failed 3 times" in ended(submit("classify-cells", *ON_SLURM), 1)
    (failure,) = tabel("status", "--json").json["failures"]
    assert failure["error"] in Path(failure["log"]).read_text()


@pytest.mark.parametrize(
    ("wish", "message"), [(["--partition", "none"], "invalid partition"), (["--minutes", "999"], "will never start")]
)
def test_a_job_that_cannot_run_is_not_waited_for(submit, wish, message):
    assert message in ended(submit(*LINK, *ON_SLURM, *wish), 1)


def test_training_and_encoding_are_submitted_the_same_way(tabel, submit, tiny_bert):
    tabel("ingest", "tables.jsonl", "--kb", "kb.parquet")
    tabel("retrieve")
    assert "slurm: job" in ended(submit("train", "builtin", "--out", "model", *ON_SLURM))
    assert json.loads(Path("model/tabel-model.json").read_text())["kind"] == "builtin"
    assert "slurm: job" in ended(submit("encode", "vectors", "--encoder", str(tiny_bert), *ON_SLURM))
    assert list(Path("tabel-work/kb/vectors").glob("*/*.npy"))
