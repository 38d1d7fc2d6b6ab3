"""Starts its ranks as Lightning does: rank 0 runs its own script again.

Usage: parent_rank.py PER_NODE NODES NODE
"""

import os
import subprocess
import sys

from placed_rank import report_and_wait

per_node, nodes, node = map(int, sys.argv[1:])
if "LOCAL_RANK" not in os.environ:
    os.environ.update(
        MASTER_ADDR="node01" if nodes > 1 else "127.0.0.1",
        MASTER_PORT="29400",
        NODE_RANK=str(node),
        LOCAL_RANK="0",
        WORLD_SIZE=str(per_node * nodes),
    )
    for local_rank in range(1, per_node):
        command = [sys.executable, os.path.abspath(sys.argv[0]), *sys.argv[1:]]
        subprocess.Popen(command, env=dict(os.environ, LOCAL_RANK=str(local_rank)))
report_and_wait(node * per_node + int(os.environ["LOCAL_RANK"]))
