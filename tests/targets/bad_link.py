"""Passes frames between the links in argv[1] and argv[2], argv[3] seconds late, and loses the share argv[4].

It stands in for netem, which many kernels lack.
"""

import collections
import random
import select
import socket
import sys
import time

ALL_PROTOCOLS, SOL_PACKET, PACKET_VNET_HDR = 3, 263, 15
DELAY, LOSS = float(sys.argv[3]), float(sys.argv[4])


def tap(name):
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    link.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)  # Checksums and segmentation are left to the receiver.
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    link.bind((name, ALL_PROTOCOLS))
    return link


one, other = tap(sys.argv[1]), tap(sys.argv[2])
chance, under_way = random.Random(1), collections.deque()
print("ready", flush=True)
while True:
    pause = max(under_way[0][0] - time.monotonic(), 0) if under_way else None
    for source in select.select([one, other], [], [], pause)[0]:
        frame, (_, _, kind, *_) = source.recvfrom(1 << 17)
        if kind != socket.PACKET_OUTGOING and chance.random() >= LOSS:
            under_way.append((time.monotonic() + DELAY, other if source is one else one, frame))
    while under_way and under_way[0][0] <= time.monotonic():
        _, destination, frame = under_way.popleft()
        destination.send(frame)
