"""Slurm job arrays through submitit.

A task is finished when its output is there, and dead when it has left the queue without that. So nothing here needs
`sacct`, which some clusters lack, and no result is unpickled.
"""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import submitit

from tabel_cli.errors import TabelError
from tabel_cli.progress import log
from tabel_cli.runner.executors import THREAD_LIMITS, Execution, Task

ATTEMPTS = 3
_SILENCE_SECONDS = 300  # for so long, the controller may fail to answer
_GRACE_SECONDS = 3  # for a shared file system to show a finished task's output
_NEVER_STARTS = re.compile(r"Partition(Config|TimeLimit)|BadConstraints|Invalid(Account|QOS)|PerJob|launch.failed")
_MAY_NOT_START = re.compile(r"Partition(NodeLimit|Down|Inactive)|ReqNodeNotAvail")  # also while nodes are drained


def run_array(task: Task, numbers: Sequence[int], execution: Execution, logs: Path) -> Iterator[int]:
    if not shutil.which("sbatch"):
        raise TabelError("--executor slurm: there is no sbatch here; run on the cluster, or use --executor local")
    limit = re.search(r"MaxArraySize\s*=\s*(\d+)", _ask("scontrol", "show", "config"))
    size = max(int(limit[1]), 1) if limit else 1000
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the pickled tasks
    executor = submitit.SlurmExecutor(logs, max_num_timeout=0)
    wishes = {
        "partition": execution.partition,
        "account": execution.account,
        "gres": execution.gpus and f"gpu:{execution.gpus}",
    }
    executor.update_parameters(
        job_name="tabel",
        time=execution.minutes,
        cpus_per_task=execution.cpus,
        array_parallelism=execution.parallelism,
        stderr_to_stdout=True,
        signal_delay_s=5,
        wckey=None,  # submitit would send its own, which a cluster that checks them refuses
        setup=[f"export {name}={execution.cpus}" for name in THREAD_LIMITS],
        additional_parameters={"no-requeue": True},  # retries are counted here
        **{name: value for name, value in wishes.items() if value},
        **({"mem": f"{round(execution.memory_gb * 1024)}M"} if execution.memory_gb else {}),
    )
    pending, failures = list(numbers), dict[int, str]()
    for attempt in range(ATTEMPTS):
        if attempt:
            log.warning(f"slurm: submitting {len(pending)} unfinished task(s) again")
        failures = {}
        for first in range(0, len(pending), size):  # one array at a time, so that --parallelism holds for all
            for number, job in _watch(task, _submit(executor, task, pending[first : first + size])):
                if task.is_done(number):
                    yield number
                else:
                    reason = task.failed(number, f"job {job.job_id} was cancelled, timed out or died", job.paths.stdout)
                    failures[number] = f"{reason} (log: {job.paths.stdout})"
        pending = sorted(failures)
        if not pending:
            return
    raise TabelError(f"{len(pending)} task(s) failed {ATTEMPTS} times; number {pending[0]}: {failures[pending[0]]}")


def _run(task: Task, number: int) -> None:
    for ending in (signal.SIGTERM, signal.SIGUSR2):  # submitit would ignore or requeue; ending at once is safe
        signal.signal(ending, signal.SIG_DFL)
    task(number)


def _submit(executor: submitit.SlurmExecutor, task: Task, numbers: list[int]) -> dict[int, submitit.Job]:
    # Started inside a job, the array must not inherit that job's variables. submitit would drop the user's too.
    own = {name: value for name, value in os.environ.items() if name.startswith(("SLURM_CONF", "SBATCH_"))}
    try:
        with submitit.helpers.clean_env(extra_names=()):
            os.environ.update(own)
            jobs = executor.map_array(_run, [task] * len(numbers), numbers)
    except (submitit.core.utils.FailedJobError, submitit.core.utils.FailedSubmissionError) as error:
        raise TabelError(f"Slurm refused the job: {str(error).strip()}") from error
    log.info(f"slurm: job {jobs[0].job_id.partition('_')[0]} has {len(jobs)} task(s)")
    return dict(zip(numbers, jobs, strict=True))


def _call(*command: str) -> subprocess.CompletedProcess[str]:
    """Without the variables by which users filter their own view of the queue, which would hide jobs."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    return subprocess.run(command, capture_output=True, text=True, check=False, env=variables)


def _ask(*command: str) -> str:
    deadline = time.monotonic() + _SILENCE_SECONDS
    while True:
        answer = _call(*command)
        if not answer.returncode or "Invalid job id" in answer.stderr:  # the job ended a while ago
            return answer.stdout
        if time.monotonic() > deadline or command[0] == "scontrol":
            raise TabelError(f"Slurm does not answer ({answer.stderr.strip()}); finished shards are kept")
        time.sleep(5)


def _watch(task: Task, jobs: dict[int, submitit.Job]) -> Iterator[tuple[int, submitit.Job]]:
    """Yield each job once it has left the queue. Whatever stops the watch cancels the rest."""
    array = next(iter(jobs.values())).job_id.partition("_")[0]
    started, gone, told = time.monotonic(), dict[int, float](), set[str]()
    try:
        while jobs:
            time.sleep(min(0.5 + (time.monotonic() - started) / 30, 30))
            lines = _ask("squeue", "--all", "--noheader", "--array", "--jobs", array, "--format", "%i %r").splitlines()
            queue = {job_id: reason for job_id, _, reason in (line.strip().partition(" ") for line in lines)}
            for reason in filter(_NEVER_STARTS.search, queue.values()):
                raise TabelError(
                    f"Slurm will never start job {array} ({reason}); check --partition and the limits asked"
                )
            for reason in set(filter(_MAY_NOT_START.search, queue.values())) - told:
                log.warning(f"slurm: job {array} waits for nodes that are down, drained or too few ({reason})")
                told.add(reason)
            for number, job in list(jobs.items()):
                if job.job_id not in queue:
                    since = gone.setdefault(number, time.monotonic())
                    if task.is_done(number) or time.monotonic() - since > _GRACE_SECONDS:
                        yield number, jobs.pop(number)
    finally:
        if jobs:
            _call("scancel", array)
