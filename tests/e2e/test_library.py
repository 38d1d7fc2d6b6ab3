"""The installed C and C++ library, as another project uses it."""

import pytest

from support import tools
from support.dist import by_rank, launch, library_user, standard_abi_library
from support.needs import require_program

# Of (3, 7, 11) and of (0, 1, 2), in the order of ranktop_operation.
OPERATIONS = [[21, 3], [231, 0], [3, 0], [11, 2], [1, 0], [1, 1], [1, 0], [3, 0], [15, 3], [15, 3]]


@pytest.mark.parametrize("launcher", [*tools.MPIS, "mpich5"])
def test_collectives_on_each_family(lab, launcher):
    login = lab.on("login")
    abi = {"RANKTOP_MPI_LIBRARY": standard_abi_library()} if launcher == "mpich5" else {}
    start = launch(launcher, {"node03": 1, "node01": 2})
    job = by_rank(login.output(*start, library_user(login) / "collectives", env=abi))
    assert [(rank["local_rank"], rank["node"], rank["nodes"]) for rank in job] == [
        (0, 0, 2),
        (0, 1, 2),
        (1, 1, 2),
    ]
    for rank in job:
        assert rank["source"] == ("PMI_RANK" if "mpich" in launcher else "OMPI_COMM_WORLD_RANK")
        assert (rank["greeting"], rank["halves"], rank["types"]) == ("from node01", 1.5, "2s" * 6)
        assert rank["unsigned"] == 300 % 256 + 3 * (1000 + 100000 + 2**40)
        assert rank["operations"] == OPERATIONS


def test_a_rank_that_fails_ends_the_job(lab):
    login = lab.on("login")
    assert (
        login.run(*tools.mpi("openmpi5").command(2, library_user(login) / "collectives", "fail")).status == 7
    )


def test_one_rank_needs_no_mpi_and_torchruns_are_refused(lab):
    login = lab.on("login")
    program = library_user(login) / "sum"
    assert by_rank(login.output(program, env={"RANKTOP_MPI_LIBRARY": "/absent"})) == [
        {"rank": 0, "size": 1, "sum": 0}
    ]
    outcome = login.run(program, env={"TORCHELASTIC_RUN_ID": "x", "RANK": 1, "WORLD_SIZE": 2}).checked(1)
    assert "MPI cannot join ranks that torchrun has started" in outcome.stderr


@pytest.mark.parametrize("name", ["openmpi4", "mpich"])
def test_a_program_with_an_mpi_of_its_own(lab, name):
    login, mpi = lab.on("login"), tools.mpi(name)
    prefix, source = library_user(login).parent, login.targets / "library_user/sum.c"
    (library,) = prefix.glob("lib*/libranktop.so")
    compiler = require_program(mpi.compiler)
    login.output(
        compiler, "-DOWN_MPI", f"-I{prefix}/include", source, library, f"-Wl,-rpath,{library.parent}"
    )
    job = by_rank(login.output(*mpi.command(2, "./a.out"), env={"RANKTOP_MPI_LIBRARY": "/absent"}))
    assert [rank["sum"] for rank in job] == [1, 1]
