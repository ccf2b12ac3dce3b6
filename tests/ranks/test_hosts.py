"""A job over TCP, between two network namespaces that stand for hosts."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest

from porcini._launch import find_launcher

ADDRESSES = "10.0.0.1", "10.0.0.2"
PREFIX = f"porcini-{os.getpid()}-"
# It stands for ssh, which is given an option, a host, and a command line.
REMOTE_SHELL = f"""#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
exec ip netns exec {PREFIX}$host sh -c "$*"
"""


def ip(*arguments):
    return subprocess.run(["ip", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def hosts():
    """Two namespaces, whose only link is a cable between them."""
    if shutil.which("ip") is None:
        pytest.skip("network namespaces need the ip command")
    names = [PREFIX + address for address in ADDRESSES]
    with contextlib.ExitStack() as made:
        try:
            for name in names:
                ip("netns", "add", name)
                made.callback(ip, "netns", "delete", name)
            ip("-n", names[0], *f"link add cable type veth peer cable netns {names[1]}".split())
        except subprocess.CalledProcessError as error:
            pytest.skip(f"network namespaces cannot be made here: {error.stderr.strip()}")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for device in "lo", "cable":
                ip("-n", name, "link", "set", device, "up")
        # The kernel may take a second to report a link as running, and MPI ignores it till then.
        deadline = time.monotonic() + 20
        while not all("state UP" in ip("-n", name, "link", "show", "cable") for name in names):
            assert time.monotonic() < deadline, "the cable did not come up"
            time.sleep(0.05)
        yield names


def test_a_job_runs_across_hosts(job, hosts, tmp_path):
    shell = tmp_path / "remote_shell"
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)
    launcher = ["ip", "netns", "exec", hosts[0], find_launcher(), "-hosts", ",".join(ADDRESSES)]
    launcher += ["-iface", "cable", "-launcher", "ssh", "-launcher-exec", shell]
    output = job(
        2, "collectives.py", "briefly", launcher=launcher, FI_PROVIDER="tcp", UCX_TLS="tcp,self"
    )
    assert output.count(" passed") == 2, output
    (cable,) = json.loads(ip("-n", hosts[1], "-json", "-stats", "link", "show", "cable"))
    assert cable["stats64"]["tx"]["bytes"] > 1 << 19
