"""Machines unlike this one. A script stands in for the engine, or for a bubblewrap that the kernel stops."""

import json
import os

import pytest

from tests.support.files import write

# It acts as a container would on the probe's folders, unless `unshared` is among the mounts.
ENGINE = """#!/bin/sh
here=$(dirname "$0"); echo "$*" >> "$here/calls"
case "$1" in info) echo 'level=warning msg="{}"'; cat "$here/info"; exit;; esac
case "$*" in *unshared*) echo "bind source path does not exist: $*" | grep -o '[^ =,]*unshared' | head -n 1; exit 125;; esac
for word; do case "$word" in --workdir=*/scratch/*) touch "${word#*=}/written" "${word#*=}/seen";; esac; done
"""
DOCKER = {"NCPU": 1, "MemoryLimit": True, "CpuCfsQuota": True, "PidsLimit": True}
PODMAN = {"cpus": 8, "cgroupControllers": ["memory", "pids"], "security": {"rootless": True, "selinuxEnabled": True}}


@pytest.fixture
def program(tmp_path, monkeypatch):
    def install(name, script, **files):
        (write(tmp_path / "bin", {name: script, **files}) / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
        monkeypatch.setenv("STRUT_SANDBOX", name)

    return install


@pytest.mark.parametrize(
    ("name", "info", "present", "absent"),
    [
        ("docker", DOCKER, ["--cpus=1", "--memory=4096m"], ["label=disable", "--userns"]),
        ("docker", DOCKER | {"SecurityOptions": ["name=selinux", "name=userns"]}, ["label=disable", "userns=host"], []),
        (
            "docker",
            DOCKER | {"SecurityOptions": ["name=rootless"], "MemoryLimit": False},
            ["--user=0:0", "--ulimit=data="],
            ["--memory"],
        ),
        ("podman", {"host": PODMAN}, ["--userns=keep-id", "label=disable", "--pids-limit"], ["--cpus"]),
    ],
)
def test_a_container_gets_the_options_that_its_engine_needs(program, cli, tmp_path, name, info, present, absent):
    program(name, ENGINE, info=json.dumps(info, indent=1))
    unenforced = cli("exec", "--json", "true").json["unenforced"]
    call = (tmp_path / "bin/calls").read_text().splitlines()[-1]
    assert [option in call for option in (*present, *absent)] == [True] * len(present) + [False] * len(absent)
    assert [f"--{text.partition(':')[0]}" for text in unenforced] == sorted({"--memory", "--cpus"} & set(absent))


def test_a_folder_that_the_virtual_machine_lacks_is_named(program, cli, tmp_path):
    program("docker", ENGINE, info=json.dumps(DOCKER))
    folder = write(tmp_path / "unshared", {"a.txt": ""})
    assert f"colima start --mount ~:w --mount {folder}:w" in cli("exec", "--workspace", folder, "true").error


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"kernel/apparmor_restrict_unprivileged_userns": "1\n"}, "sudo apparmor_parser -r /etc/apparmor.d/bwrap"),
        ({"user/max_user_namespaces": "0\n"}, "sudo sysctl user.max_user_namespaces="),
    ],
)
def test_a_bubblewrap_that_the_kernel_stops_gets_its_remedy(program, cli, tmp_path, monkeypatch, settings, remedy):
    program("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'; exit 1")
    monkeypatch.setattr("strut.sandbox.bubblewrap.KERNEL_SETTINGS", write(tmp_path / "sys", settings))
    error = cli("exec", "true").error
    assert (remedy in error, "Install bubblewrap" in error) == (True, False)
