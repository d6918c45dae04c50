"""Sweeps a study on two Ray nodes that cannot see its folder, and kills one worker.

It must run in namespaces of its own, as `test_studies.py` starts it. Their end takes the cluster with it.
"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ADDRESS = "127.0.0.1:6390"


def start_node(name, hidden, scratch, *flags):
    """The node has an empty folder in the place of `hidden`, and makes its own files in scratch/NAME."""
    (scratch / name).mkdir()
    ray = [Path(sys.executable).with_name("ray"), "start", "--node-ip-address=127.0.0.1", "--num-cpus=1"]
    ray += ["--object-store-memory=100000000", "--disable-usage-stats", *flags]
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    subprocess.run([*hide, *ray], check=True, env=os.environ | {"TMPDIR": str(scratch / name)}, cwd=scratch)


def watch(scratch, busy):
    has_killed = False
    while True:
        busy.update(path.parent.name for path in scratch.glob("*/ipgym-*"))
        if busy and not has_killed:
            workers = subprocess.run(["pgrep", "-f", r"^ray::\w+/3"], capture_output=True, text=True)
            for worker in workers.stdout.split()[:1]:
                os.kill(int(worker), signal.SIGKILL)
                has_killed = True
        time.sleep(0.05)


def main(study):
    assert os.getpid() == 1, "this must run in a process namespace of its own"
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(prefix="r", ignore_cleanup_errors=True) as name:
        scratch, busy = Path(name), set()
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_TMPDIR=name)
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
        start_node("head", study.parent, scratch, "--head", "--port=6390", "--include-dashboard=false")
        start_node("other", study.parent, scratch, f"--address={ADDRESS}")
        threading.Thread(target=watch, args=(scratch, busy), daemon=True).start()
        sweep = ["sweep", study, "--out", study.parent / "out", "--ray", ADDRESS]
        subprocess.run([sys.executable, "-m", "ipgym", *sweep], check=True)
        print(f"nodes that ran a job: {len(busy)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
