import re

from support import tools
from support.needs import require, require_program


def test_the_agent_needs_only_the_systems_libc(here):
    agent = tools.RANKTOP.parent / "src" / "ranktop-agent"
    require(agent.exists(), "ranktop is not in its build folder")
    dynamic = here.output(require_program("readelf"), "--dynamic", agent)
    needed = set(re.findall(r"\(NEEDED\).*\[(\w+)", dynamic))
    assert needed - {"ld", "libdl", "libm", "libpthread", "librt"} == {"libc"}
    assert not re.search(r"RPATH|RUNPATH", dynamic)
