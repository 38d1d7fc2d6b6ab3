"""The demo's all-reduce: through the MPI library if launch.py found one, and otherwise over sockets."""

import ctypes
import os
import struct

PR_SET_PTRACER = 0x59616D61
PR_SET_PDEATHSIG = 1
SIGKILL = 9


class World:
    """Each rank holds a socket to every other."""

    def __init__(self) -> None:
        self.rank = int(os.environ["RANK"])
        self.size = int(os.environ["WORLD_SIZE"])
        self.peers = [int(number) for number in os.environ["DEMO_SOCKETS"].split()]

    def all_reduce(self, value: float) -> float:
        for peer in self.peers:
            os.write(peer, struct.pack("d", value))
        for peer in self.peers:
            value += struct.unpack("d", os.read(peer, 8))[0]
        return value


class MpiWorld(World):
    """Calls the library itself, so that mpi4py need not be installed."""

    def __init__(self, library: str) -> None:
        self.mpi = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        if hasattr(self.mpi, "ompi_mpi_comm_world"):
            names = ("ompi_mpi_comm_world", "ompi_mpi_double", "ompi_mpi_op_sum")
            handles = [ctypes.addressof(ctypes.c_char.in_dll(self.mpi, name)) for name in names]
        else:
            handles = [0x44000000, 0x4C00080B, 0x58000003]  # Fixed by the MPICH ABI.
        self.comm, self.double, self.sum = (ctypes.c_void_p(handle) for handle in handles)
        self.mpi.MPI_Init(None, None)
        self.rank, self.size = self.ask("MPI_Comm_rank"), self.ask("MPI_Comm_size")
        if self.size == 1:
            raise SystemExit(f"{library} does not belong to this mpirun")

    def ask(self, function: str) -> int:
        answer = ctypes.c_int()
        self.mpi[function](self.comm, ctypes.byref(answer))
        return answer.value

    def all_reduce(self, value: float) -> float:
        mine, total = ctypes.c_double(value), ctypes.c_double()
        self.mpi.MPI_Allreduce(ctypes.byref(mine), ctypes.byref(total), 1, self.double, self.sum, self.comm)
        return total.value


def join_world() -> World:
    library = os.environ.get("DEMO_MPI_LIBRARY")
    world = MpiWorld(library) if library else World()
    libc = ctypes.CDLL(None)
    # Where Yama restricts ptrace, this lets ranktop and its agent read us.
    libc.prctl(PR_SET_PTRACER, ctypes.c_ulong(int(os.environ["DEMO_VIEWER"])), 0, 0, 0)
    libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(SIGKILL), 0, 0, 0)
    return world
