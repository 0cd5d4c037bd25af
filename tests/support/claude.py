"""A stand-in for the `claude` program. It hands its arguments and input to the test's server, and prints the reply."""

import json
import os
import socket
import sys

called = {"arguments": sys.argv[2:], "input": sys.stdin.read(), "pid": os.getpid(), "folder": os.listdir()}  # noqa: PTH208
body = json.dumps(called | {"variables": list(os.environ)}).encode()
output = sys.stderr.buffer if os.environ.get("STAND_IN_COMPLAINS") and "-p" in sys.argv else sys.stdout.buffer
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
    server.sendall(b"POST /claude HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
    reply = server.makefile("rb")
    while reply.readline().strip():
        pass
    while piece := reply.read1():
        output.write(piece)
        output.flush()
