"""`--ray local` keeps to this machine, and leaves the process as it was."""

import json
import os

import pytest
from helpers import python

# Loaded by every Python process that Ray starts. It notes each lookup or connection that is not
# for loopback, and stops it before it is made.
WATCHMAN = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        with open(os.environ["OUTSIDE"], "a") as file:
            print(event, host, file=file)
        raise OSError("not loopback")
sys.addaudithook(watch)
"""

SCRIPT = """
import ipaddress, json, os, psutil, signal, sys
from twelve.support.ray_workers import stages_on_ray
from twelve.support.workers import run_tasks

def auth_mode(_):
    from ray._raylet import AuthenticationMode, get_authentication_mode
    return get_authentication_mode() == AuthenticationMode.TOKEN

def visible_gpus(_):
    yield os.environ.get("CUDA_VISIBLE_DEVICES")

def state():
    handlers = sys.excepthook, signal.getsignal(signal.SIGTERM)
    return dict(os.environ), list(sys.path), sys.stdout, handlers

before = state()
for needs_token in run_tasks(auth_mode, [0], 1, "local"):
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    hosts = {each.laddr.ip.removeprefix("::ffff:") for each in sockets}
    commands = [" ".join(process.cmdline()) for process in family[1:]]
    ((_, gpus),) = stages_on_ray(visible_gpus, {0: int}, "local", 1, 0)
assert state() == before
print(json.dumps([needs_token, sorted(hosts), commands, gpus]))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ray")
    (folder / "sitecustomize.py").write_text(WATCHMAN)
    (folder / "outside").touch()
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    variables = {
        "PYTHONPATH": path,
        "OUTSIDE": str(folder / "outside"),
        "CUDA_VISIBLE_DEVICES": "0",
    }
    output = python("-c", SCRIPT, env=os.environ | variables).stdout
    return *json.loads(output), (folder / "outside").read_text()


def test_a_local_ray_keeps_to_loopback_and_demands_a_token(seen):
    needs_token, hosts, commands, _, outside = seen
    assert needs_token and hosts == ["127.0.0.1"] and not outside
    assert any("raylet" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command for command in commands)


def test_a_seed_that_reserved_no_gpu_sees_none(seen):
    assert seen[3] == ""
