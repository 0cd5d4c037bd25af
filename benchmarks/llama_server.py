"""Serve a GGUF file to a peer: FILE KEY WINDOW THREADS. Prints the address, and ends when its input closes."""

import os
import sys

import xllamacpp

if __name__ == "__main__":
    file, key, window, threads = sys.argv[1:]
    params = xllamacpp.CommonParams()
    params.model.path, params.api_keys = file, [key]
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.ui = params.warmup = False
    params.n_ctx, params.n_parallel = int(window), 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)
