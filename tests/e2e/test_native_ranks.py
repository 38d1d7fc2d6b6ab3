"""Native stacks of real MPI and PyTorch ranks."""

import pytest

from support import tools
from support.needs import require_program
from support.reading import assert_calls, frame_named, functions, read, wait_for_state
from support.waiting import wait_until

# The source, the compiler, its MPI wrapper, and the function that calls the barrier.
LANGUAGES = {
    "c": ("stuck_rank.c", "cc", "mpicc", "exchange"),
    "c++": ("stuck_rank.cpp", "c++", "mpicxx", "solver::Grid::exchange"),
    "fortran": ("stuck_rank.f90", "gfortran", "mpif90", "solver::exchange"),
}


def build(here, mpi, language, *options):
    source, compiler, wrapper, _ = LANGUAGES[language]
    # conda-forge's wrappers would look for its own compilers.
    chosen = dict.fromkeys(["OMPI_CC", "OMPI_CXX", "OMPI_FC"], require_program(compiler))
    folder, _, suffix = require_program(tools.mpi(mpi).compiler).rpartition("mpicc")
    program = here.folder / "rank"
    here.output(folder + wrapper + suffix, tools.TARGETS / source, "-o", program, *options, env=chosen)
    return program


def start_pair(here, mpi, *command):
    reports = here.start(*tools.mpi(mpi).command(2, *command)).ready(2)
    return [int(pid) for _, pid in sorted(map(str.split, reports))]


def stack_within(here, pid, part, *options):
    """The main thread, once the name of one of its functions has this part."""

    def probe():
        thread = read(here, pid, *options)["threads"][0]
        return thread if any(part in name.lower() for name in functions(thread)) else None

    return wait_until(probe, f"{part} in process {pid}")


@pytest.mark.parametrize("mpi", tools.MPIS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_compiled_ranks(here, mpi, language):
    source, _, _, caller = LANGUAGES[language]
    program = build(here, mpi, language, "-O1", "-g", "-fno-inline")
    sleeper, waiter = start_pair(here, mpi, program)
    assert_calls(stack_within(here, sleeper, "sleep"), "main")
    thread = stack_within(here, waiter, "barrier")
    assert_calls(thread, "main", caller, "MPI_Barrier")
    frame = frame_named(thread, caller)
    assert frame["file"] == str(tools.TARGETS / source)
    assert "mpi_barrier" in (tools.TARGETS / source).read_text().splitlines()[frame["line"] - 1].lower()
    if language == "c++":
        assert frame["qualified_name"] == "solver::Grid<double>::exchange(double const&) const"


@pytest.mark.parametrize(("mpi", "language"), list(zip(tools.MPIS, LANGUAGES, strict=True)))
def test_stripped_ranks(here, mpi, language):
    _, waiter = start_pair(here, mpi, build(here, mpi, language, "-O2", "-s"))
    thread = stack_within(here, waiter, "barrier")
    assert_calls(thread, "__libc_start_main", "MPI_Barrier")
    assert functions(thread)[0].startswith("rank+0x")


@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5"])
def test_a_rank_that_raised_waits_in_mpi_finalize(here, mpi):
    script = here.write(
        "raises.py",
        "import os\nfrom mpi4py import MPI\nrank = MPI.COMM_WORLD.rank\n"
        "os.write(1, f'ready {rank} {os.getpid()}\\n'.encode())\n"
        "assert rank == 1\nMPI.COMM_WORLD.Barrier()\n",
    )
    raised, waiter = start_pair(here, mpi, tools.mpi(mpi).python, script)
    assert_calls(stack_within(here, raised, "mpi_finalize"), "__libc_start_main", "ompi_mpi_finalize")
    assert_calls(stack_within(here, waiter, "barrier", "--native"), "<module>", "MPI_Barrier")


def test_gloo_ranks(here):
    pid = int(here.start(tools.torch_python(), tools.TARGETS / "gloo_ranks.py", 2).ready(2)[0].split()[1])
    wait_for_state(pid, "S")
    main = stack_within(here, pid, "waitrecv", "--native")
    assert_calls(main, "<module>", "receive", "recv", "gloo::transport::tcp::UnboundBuffer::waitRecv")
    threads = {thread["name"]: thread for thread in read(here, pid, "--native")["threads"]}
    assert_calls(threads["pt_gloo_runloop"], "c10d::ProcessGroupGloo::runLoop")
    assert_calls(threads["gloo_tcp_loop"], "gloo::transport::tcp::Loop::run", "epoll_wait")
