"""A whole `once` of a Slurm job on two nodes, against a step in that job that does nothing."""

from collections.abc import Iterator

from figures import Figure, overhead
from support.needs import require
from workload import RANKS, Site, check_snapshot, race, start_job


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    job = start_job(site, ["srun", "-N2", f"-n{RANKS}", f"--ntasks-per-node={RANKS // 2}"])
    job_id = site.host.output("squeue", "--noheader", "--format=%A")
    step = ["srun", f"--jobid={job_id}", "--overlap", "-N2", "-n2", "--ntasks-per-node=1", "true"]
    ours, floor = race(site.host, 9, [job.ranktop("once", "--format", "json")], [step])
    check_snapshot(ours.output)
    yield overhead("once through srun", ours.seconds, "srun true", floor.seconds, at_most=None)
