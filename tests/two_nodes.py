"""Runs commands on a two-node Ray cluster, and kills one node in the middle of the first.

Ray looks for peers and cloud services, so `test_cluster.py` starts this with loopback only.
Neither node can see the working folder, which holds every input and output.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ADDRESS = "127.0.0.1:6379"
BIN = Path(sys.executable).parent


def start_node(*options, isolate=()):
    hide_folder = ["sh", "-c", 'mount -t tmpfs none "$0" && cd / && exec "$@"', os.getcwd()]
    ray = [BIN / "ray", "start", "--block", "--num-cpus=1", "--object-store-memory=100000000"]
    node = subprocess.Popen(
        ["unshare", "--mount", *isolate, *hide_folder, *ray, "--disable-usage-stats", *options],
        stdout=subprocess.PIPE,
        text=True,
    )
    assert any("Ray runtime started" in line for line in node.stdout)
    return node


def is_on_a_job(pid):
    with suppress(OSError):
        if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"ray::_run"):
            return True
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return any(is_on_a_job(child) for each in lists for child in each.read_text().split())
    return False


def start_command(arguments):
    return subprocess.Popen([BIN / "cedrnav", *arguments.split(), "--ray", ADDRESS])


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # bring it up
    head = start_node("--head", "--include-dashboard=false", "--node-ip-address=127.0.0.1")
    doomed = start_node(
        f"--address={ADDRESS}",
        "--node-ip-address=127.0.0.2",
        isolate=("--pid", "--mount-proc", "--kill-child"),
    )
    first = start_command(sys.argv[1])
    while not is_on_a_job(doomed.pid):
        assert first.poll() is None, "the second node was given no job"
        time.sleep(0.02)
    doomed.kill()
    assert first.wait() == 0
    for arguments in sys.argv[2:]:
        assert start_command(arguments).wait() == 0
