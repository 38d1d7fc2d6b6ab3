# A killed build left its lock file, and every rank polls it. All wait on no peer, and none is at fault.
# label: launcher=torchrun size=2 verdict=hung culprits=none|0-1
from pathlib import Path

from stage import ready
from torch.utils.file_baton import FileBaton


def load_extension(lock):
    baton = FileBaton(lock)
    if not baton.try_acquire():
        ready()
        baton.wait()


Path("fused_adam.lock").touch()
load_extension("fused_adam.lock")
