"""Attaching to a large Slurm job, against a step in that job that does nothing."""

from collections.abc import Iterator

from attach import HOSTS, RANKS, RANKS_PER_HOST, compare, large_job
from figures import Figure
from workload import Site


def measure(_: Site) -> Iterator[Figure]:
    job = ["srun", f"-N{HOSTS}", f"-n{RANKS}", f"--ntasks-per-node={RANKS_PER_HOST}", "--overcommit"]
    with large_job(lambda _: job) as lab:
        job_id = lab.on("login").output("squeue", "--noheader", "--format=%A")
        step = ["srun", f"--jobid={job_id}", "--overlap", f"-N{HOSTS}", f"-n{HOSTS}", "--ntasks-per-node=1"]
        yield from compare(lab, "srun", [*step, "true"], 5)
