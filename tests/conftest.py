from contextlib import ExitStack

import pytest

from support import tools
from support.host import Host
from support.lab import running_lab


@pytest.fixture
def here(tmp_path):
    """This machine. Other jobs may run on it, so tests that let ranktop find a job belong in the lab."""
    with ExitStack() as cleanup:
        yield Host(cleanup, tmp_path, tools.RANKTOP, tools.TARGETS)


@pytest.fixture(scope="session")
def lasting_lab():
    with running_lab() as lab:
        yield lab


@pytest.fixture
def lab(lasting_lab):
    """The four-host cluster, with nothing left in it from other tests."""
    with lasting_lab.borrowed():
        yield lasting_lab
