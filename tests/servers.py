"""A real Slurm and a real OpenSearch, on this machine alone. Both need root."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import urllib3

SLURM_CONF = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=3
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=300 State=UP
"""


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def slurm():
    """Yields the words that run a command on the cluster. It has no authentication, so it gets its own network."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "slurm.conf").write_text(SLURM_CONF.format(host=socket.gethostname().split(".")[0], folder=folder))
        start = f"ip link set lo up && ip addr add 127.0.0.2/8 dev lo && touch {folder}/up && exec slurmctld -D"
        quiet, setting = {"stderr": subprocess.DEVNULL}, ["env", f"SLURM_CONF={folder}/slurm.conf"]
        daemons = [subprocess.Popen([*setting, "unshare", "-n", "sh", "-c", start], **quiet)]
        try:
            wait_for(Path(folder, "up").exists, 10)
            inside = ["nsenter", f"--net=/proc/{daemons[0].pid}/ns/net", *setting]
            daemons.append(subprocess.Popen([*inside, "slurmd", "-D"], **quiet))
            wait_for(lambda: b"idle\n" in subprocess.run([*inside, "sinfo", "-ho", "%t"], capture_output=True).stdout)
            yield inside
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


class OpenSearch:
    """From the conda-forge environment that `OPENSEARCH_ENV` names."""

    def __init__(self, heap="512m"):
        self._prefix, self._heap = Path(os.environ["OPENSEARCH_ENV"]), heap
        self._home, self._folder = self._prefix / "libexec" / "opensearch", Path(tempfile.mkdtemp())
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        (self._home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(self._home / "config", self._folder / "config")
        options = self._folder / "config" / "jvm.options"
        options.write_text(options.read_text().replace("logs/", f"{self._folder}/"))
        subprocess.run(["chown", "-R", "nobody", self._folder], check=True)
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        settings = {"discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": self.port}
        settings |= {"path.data": self._folder / "data", "path.logs": self._folder / "logs"}
        settings |= {"cluster.routing.allocation.disk.threshold_enabled": "false"}
        variables = {
            "OPENSEARCH_JAVA_HOME": self._prefix / "lib" / "jvm",
            "OPENSEARCH_PATH_CONF": self._folder / "config",
        }
        variables |= {"OPENSEARCH_JAVA_OPTS": f"-Xms{self._heap} -Xmx{self._heap}", "OPENSEARCH_TMPDIR": self._folder}
        command = [self._home / "bin" / "opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        self._process = subprocess.Popen(
            command, env=variables | {"PATH": os.defpath}, user="nobody", cwd=self._folder, stdout=subprocess.DEVNULL
        )
        wait_for(self._is_up)

    def _is_up(self):
        assert self._process.poll() is None, "OpenSearch ended"
        try:
            return self.ask("GET", "/_cluster/health?wait_for_status=yellow").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def stop(self):
        self._process.kill()
        self._process.wait()

    def ask(self, method, target, body=None):
        return urllib3.request(method, self.url + target, json=body, retries=False, timeout=60)
