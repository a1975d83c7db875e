"""Ulam on other systems: a clean Debian, and a 64-bit ARM under QEMU. These download packages."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = [pytest.mark.long, pytest.mark.skipif(os.geteuid() != 0, reason="making a system needs root")]

RELEASE = "bookworm"
EXAMPLE = "share/doc/ulam/examples/asian-option.json --samples 1e6 --json"


@pytest.fixture
def digest(ulam, root):
    return ulam.result(root / "examples/asian-option.json", "--samples", "1e6")["digest"]


class System:
    def __init__(self, folder):
        self.folder = folder
        self.shared = ["/dev", "/sys"]

    def __call__(self, script, user="root"):
        """What the script prints. Its mounts and processes end with it."""
        mounts = "".join(f'mount -m --rbind {path} "$0{path}"; ' for path in self.shared)
        enter = mounts + 'exec chroot "$0" "$@"'
        command = ["unshare", "--pid", "--fork", f"--mount-proc={self.folder}/proc", "sh", "-ec", enter,
                   self.folder, "runuser", "--login", user, "-c", f"set -e; {script}"]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def lend_toolchain(self):
        """This machine's GCC and CMake, which are newer than Debian's."""
        compiler = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
        prefixes = {Path(compiler).resolve().parents[4], Path(shutil.which("cmake")).resolve().parents[1]}
        if Path("/usr") in prefixes:
            pytest.skip("GCC and CMake cannot be told apart from the rest of /usr")
        self.shared += prefixes
        for tool in "cc", "c++", "gcc", "g++", "cmake", "ctest":
            shutil.copy(shutil.which(tool), self.folder / "usr/local/bin", follow_symlinks=False)

    def install(self, package):
        self(f"DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends {package}")


@pytest.fixture
def debian(tmp_path):
    system = System(tmp_path / "debian")
    subprocess.run(["debootstrap", "--variant=minbase", RELEASE, system.folder], check=True)
    shutil.copy("/etc/hosts", system.folder / "etc")
    (system.folder / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # starts no daemon
    system("chmod +x /usr/sbin/policy-rc.d; useradd --create-home user; apt-get -qq update")
    yield system
    shutil.rmtree(system.folder)


def test_the_packages_serve_an_ordinary_user(root, debian, digest):
    subprocess.run(["make", "package"], cwd=root, check=True)
    shutil.copytree(root / "build/packages", debian.folder / "packages", ignore=shutil.ignore_patterns("_*"))
    debian.install("/packages/ulam_*.deb")
    assert not list(debian.folder.glob("usr/lib/*/libmpi*"))
    assert json.loads(debian(f"ulam run /usr/{EXAMPLE}", "user"))["digest"] == digest
    served = debian("ulam serve --port 0 --worker-port 0 >&2 & until ulam jobs >&2; do sleep 0.2; done;"
                    f"ulam submit /usr/{EXAMPLE} --wait", "user")
    assert json.loads(served)["digest"] == digest
    debian.install("/packages/ulam-mpi_*.deb")
    ranks = debian(f"mpirun --oversubscribe --mca btl self,vader -np 2 ulam-mpi run /usr/{EXAMPLE}", "user")
    assert json.loads(ranks)["digest"] == digest


def test_a_clone_builds_and_installs_with_nothing_but_the_toolchain(root, debian, digest):
    subprocess.run(["git", "clone", "-q", root.as_uri(), debian.folder / "clone"], check=True)
    debian.install("make")
    debian.lend_toolchain()
    assert "digest" in debian("cd /clone; make demo; cmake --install build --prefix /opt/ulam; rm -r /clone")
    assert json.loads(debian(f"/opt/ulam/bin/ulam run /opt/ulam/{EXAMPLE}", "user"))["digest"] == digest


@pytest.mark.parametrize("user", ["root", "user"])
def test_a_clone_passes_its_tests_with_no_other_step(root, debian, user):
    subprocess.run(["git", "clone", "-q", root.as_uri(), debian.folder / "clone"], check=True)
    debian.install("make sudo")
    (debian.folder / "etc/sudoers.d/user").write_text("user ALL=(ALL) NOPASSWD: ALL\n")
    debian.lend_toolchain()
    debian(f"chown -R {user} /clone")
    assert "digest" in debian("cd /clone; make demo; make test >&2", user)


def make_arm_root(root, folder):
    wanted = re.findall(r"^build +((?!libopenmpi)\S+-dev)", (root / "scripts/packages.txt").read_text(), re.M)
    subprocess.run(["mmdebstrap", "--variant=extract", "--architectures=arm64", RELEASE, folder,
                    f"--include={','.join(wanted)},libstdc++-12-dev"], check=True)
    for link in list(folder.glob("**/lib/**/*")):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(folder / target.relative_to("/"))


def emulated(program, system, script):
    script.write_text(f'#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a72 -L "{system}" "{program}" "$@"\n')
    script.chmod(0o755)
    return script


def test_arm_gives_the_same_digests(ulam, root, tmp_path):
    system, build = tmp_path / "arm", tmp_path / "build"
    make_arm_root(root, system)
    llvm = emulated(system / "usr/lib/llvm-19/bin/llvm-config", system, tmp_path / "llvm-config")
    settings = {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64", "CMAKE_SYSROOT": system,
                "CMAKE_C_COMPILER": "clang-22", "CMAKE_C_COMPILER_TARGET": "aarch64-linux-gnu",
                "CMAKE_CXX_COMPILER": "clang++-22", "CMAKE_CXX_COMPILER_TARGET": "aarch64-linux-gnu",
                "CMAKE_EXE_LINKER_FLAGS": "-fuse-ld=lld-22",
                "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM": "NEVER",
                "LLVM_CONFIG": llvm, "ULAM_MPI": "OFF", "ULAM_WERROR": "ON"}
    environment = {**os.environ, "PKG_CONFIG_SYSROOT_DIR": str(system),
                   "PKG_CONFIG_LIBDIR": ":".join(map(str, system.glob("usr/**/pkgconfig")))}
    subprocess.run(["cmake", "-S", root, "-B", build, "-G", "Ninja",
                    *(f"-D{name}={value}" for name, value in settings.items())], env=environment, check=True)
    subprocess.run(["cmake", "--build", build], check=True)

    jobs = [json.loads(path.read_text()) for path in root.glob("examples/*.json")]
    jobs += [json.loads(path.read_text()) for path in root.glob("bench/jobs/*.json")]
    problems = [json.loads(path.read_text()) for path in root.glob("tests/problems/*.json")]
    jobs += [problem["job"] for problem in problems if problem["group"] in ("plain", "statistics")]
    for job in jobs:
        job.pop("tolerance", None)
        job["samples"] = 70001
    here = [ulam.result(job)["digest"] for job in jobs]
    ulam.path = emulated(build / "bin/ulam", system, tmp_path / "ulam-arm")
    assert [ulam.result(job, "--device", "cpu:neon")["digest"] for job in jobs] == here
    shutil.rmtree(system)
