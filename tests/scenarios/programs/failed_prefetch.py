# Rank 0's prefetch task raises, and asyncio keeps the error to itself. The consumer awaits the next shard.
# label: launcher=openmpi4 size=3 verdict=hung culprits=0 late
import asyncio

from mpi4py import MPI
from stage import ready

world = MPI.COMM_WORLD


async def prefetch(shards):
    for index in range(100):
        await asyncio.sleep(0.01)
        if (world.rank, index) == (0, 4):
            raise ConnectionResetError("the object store closed the connection")
        await shards.put(index)


async def main():
    shards = asyncio.Queue(2)
    fetching = asyncio.create_task(prefetch(shards))
    for step in range(100):
        world.allreduce(await shards.get())
        if step == 3:
            ready()
    await fetching


asyncio.run(main())
