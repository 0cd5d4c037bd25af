import io
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest


def docker(*arguments, **options):
    return subprocess.run(["docker", *arguments], capture_output=True, check=False, **options)


@contextmanager
def busybox_image():
    """Made from the machine's own static busybox, so that no registry is needed."""
    if not shutil.which("docker") or docker("info").returncode:
        pytest.skip("no Docker engine is running")
    program = shutil.which("busybox")
    assert program, "install busybox-static"
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w", dereference=True) as tar:
        tar.add(Path(program).resolve().parent, "bin", recursive=False)
        tar.add(program, "bin/busybox")
        for name in set(subprocess.check_output([program, "--list"], text=True).split()) - {"busybox"}:
            link = tarfile.TarInfo(f"bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
    name = f"strut-test:{uuid4().hex}"
    assert docker("import", "-", name, input=archive.getvalue()).returncode == 0
    try:
        yield name
    finally:
        docker("rmi", "--force", name)


def require_bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
