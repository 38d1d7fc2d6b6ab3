"""The packaged program on a real glibc 2.28, with no other library and no terminfo."""

import pytest

from shipping import portability
from support import packages
from support.needs import require_program
from support.packages import ARCH

BARE = {"PATH": "/bin:/sbin:/usr/bin:/usr/sbin", "TMPDIR": "/tmp"}


@pytest.fixture
def rhel_8(here):
    return packages.rhel_8(here, packages.unpack(here) / "bin/ranktop")


def test_the_demo_and_its_agent_run(here, rhel_8):
    asks = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert here.output(*rhel_8, "/usr/libexec/platform-python", "-c", asks) == "glibc 2.28"
    packages.assert_runs_the_demo(here, *rhel_8, "ranktop", env=BARE)


def test_native_frames_are_read_from_that_glibc(here, rhel_8):
    assert "__libc_start_main" in here.output(
        *rhel_8, "ranktop", "demo", "--native", "--format", "json", env=BARE
    )


def test_the_screen_needs_no_terminfo(here, rhel_8):
    terminal = here.terminal(*rhel_8, "ranktop", "demo", env=BARE)
    assert "╰" in terminal.wait_for("__getitem__")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0


def test_the_library_loads(here, rhel_8):
    (here.folder / "root/library.so").write_bytes(
        (packages.unpack(here) / "lib/libranktop.so.1").read_bytes()
    )
    loads = "import ctypes; print(ctypes.CDLL('/library.so').ranktop_mpi_expected())"
    assert here.output(*rhel_8, "/usr/libexec/platform-python", "-c", loads) == "0"


@pytest.mark.parametrize(
    ("code", "options", "arch", "fault"),
    [
        ("", ["-Wl,-rpath,/opt/lib"], ARCH, "looks for libraries in /opt/lib"),
        ("", ["-Wl,--no-as-needed", "-l:libstdc++.so.6"], ARCH, "needs libstdc++.so.6"),
        ("int gettid(); void* used = gettid;", [], ARCH, "needs GLIBC_2.30"),
        ("char large[10000000] = {1};", [], ARCH, "the limit is 10,000,000"),
        ("", ["-Wl,-z,execstack"], ARCH, "executable stack"),
        ("", ["-Wl,--dynamic-linker=/opt/ld.so"], ARCH, "needs the loader /opt/ld.so"),
        ("", ["-Wl,-z,max-page-size=4096"], "aarch64", "pages have 65536 bytes"),
        ("", [], "aarch64" if ARCH == "x86_64" else "x86_64", "is not for"),
    ],
)
def test_packaging_notices_what_would_not_run_elsewhere(here, code, options, arch, fault):
    here.run(require_program("cc"), "-xc", "-", *options, stdin=code + "int main() {}").checked()
    assert fault in "\n".join(portability.faults_of(here.folder / "a.out", arch, require_program("readelf")))
