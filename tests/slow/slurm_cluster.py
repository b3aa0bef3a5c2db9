"""A one-node Slurm with two stand-in GPUs. It needs root, in a network namespace that has only the loopback."""

import os
import shutil
import socket
import stat
import subprocess
from contextlib import ExitStack, contextmanager

from support import wait_for

_CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000 Gres=gpu:fake-80gb:2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=small Nodes=ALL Default=YES PriorityTier=1
PartitionName=accelerated Nodes=ALL MaxTime=15 PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def ask(environment, *words):
    return subprocess.run(words, env=environment, capture_output=True, text=True, check=False).stdout


@contextmanager
def slurm_cluster(folder):
    """Give the environment in which Slurm's commands reach it. sbatch's arguments are logged to `submissions`."""
    assert [name for _, name in socket.if_nameindex() if "eth" in name or name.startswith("en")] == [], (
        "use `make test-slurm`"
    )
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"], check=True)
    environment = _configure(folder)
    munge = ["munged", "--foreground", "--force", f"--key-file={folder}/munge.key", f"--socket={folder}/munge.socket"]
    munge += [f"--{kind}-file={folder}/munge.{kind}" for kind in ("pid", "seed")]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "daemons.log").open("w"))
        for daemon in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = stack.enter_context(subprocess.Popen(daemon, env=environment, stdout=log, stderr=log))
            stack.callback(process.terminate)
            wait_for((folder / "munge.socket").exists, 10)
        wait_for(lambda: "idle" in ask(environment, "sinfo"), 60)
        stack.callback(wait_for, lambda: not ask(environment, "squeue", "--noheader"), 60)
        stack.callback(ask, environment, "scancel", "--user=root")
        yield environment


def _configure(folder):
    for name in ("state", "spool", "bin"):
        (folder / name).mkdir()
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "slurm.conf").write_text(_CONFIG.format(host=socket.gethostname().partition(".")[0], folder=folder))
    for number, minor in enumerate((3, 5)):  # copies of /dev/null and /dev/zero
        os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o666, os.makedev(1, minor))
    # Without no_gpu_env a training would see that it was given a GPU, and rightly refuse the CPU.
    (folder / "gres.conf").write_text(f"Name=gpu Type=fake-80gb File={folder}/gpu[0-1] Flags=no_gpu_env\n")
    logging = f'#!/bin/sh\necho "$*" >> {folder}/submissions\nexec {shutil.which("sbatch")} "$@"\n'
    (folder / "bin/sbatch").write_text(logging)
    (folder / "bin/sbatch").chmod(0o755)
    return os.environ | {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": f"{folder}/bin:{os.environ['PATH']}"}
