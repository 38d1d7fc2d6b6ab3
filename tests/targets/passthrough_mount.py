"""Shows the folder in argv[1] at argv[2], read-only, by speaking FUSE. Stopping it makes the mount hang.

Nothing is cached but the contents of files, so every look-up waits, as on NFS once its attributes expire.
"""

import ctypes
import errno
import os
import struct
import sys

LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, INIT = 1, 2, 3, 14, 15, 18, 26
OPENDIR, READDIR, RELEASEDIR, INTERRUPT, BATCH_FORGET = 27, 28, 29, 36, 42
KEEP_CACHE = 2

paths = [None, sys.argv[1]]  # by the number of their node


def attributes(node):
    status = os.stat(paths[node])
    times = [int(status.st_mtime)] * 3 + [0] * 3
    owner = [status.st_uid, status.st_gid]
    return struct.pack("=6Q10I", node, status.st_size, 0, *times, status.st_mode, 1, *owner, 0, 4096, 0)


def answer(operation, node, body):
    if operation == INIT:
        return struct.pack("=4I2HI", 7, 22, 65536, 0, 0, 0, 4096)
    if operation == LOOKUP:
        path = os.path.join(paths[node], body.rstrip(b"\0").decode())
        if path not in paths:
            paths.append(path)
        return struct.pack("=4Q2I", paths.index(path), 0, 0, 0, 0, 0) + attributes(paths.index(path))
    if operation == GETATTR:
        return bytes(16) + attributes(node)
    if operation in (OPEN, OPENDIR):
        return struct.pack("=Q2I", 0, KEEP_CACHE, 0)
    if operation == READ:
        _, offset, size = struct.unpack_from("=2QI", body)
        with open(paths[node], "rb") as file:
            return os.pread(file.fileno(), size, offset)
    if operation in (RELEASE, READDIR, RELEASEDIR):  # A folder lists as empty.
        return b""
    raise OSError(errno.ENOSYS, "not served")


device = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
if ctypes.CDLL(None).mount(b"passthrough", sys.argv[2].encode(), b"fuse", os.ST_RDONLY, options) != 0:
    sys.exit("cannot mount")
os.write(1, f"ready {os.getpid()}\n".encode())
while True:
    request = os.read(device, 1 << 17)
    _, operation, unique, node = struct.unpack_from("=2I2Q", request)
    if operation in (FORGET, BATCH_FORGET, INTERRUPT):
        continue
    try:
        code, reply = 0, answer(operation, node, request[40:])
    except OSError as error:
        code, reply = error.errno, b""
    try:
        os.write(device, struct.pack("=IiQ", 16 + len(reply), -code, unique) + reply)
    except FileNotFoundError:  # The process that asked has been killed.
        continue
