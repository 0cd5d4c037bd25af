"""The child process of the embedded provider, run as a script.

It reads its options from standard input, prints the loopback address where it serves, and lives until its input
closes, which happens however the parent ends.
"""

import json
import os
import sys
import threading


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    options = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = options["file"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [options["key"]]
    params.ui = params.endpoint_slots = params.warmup = False
    params.offline = True
    params.verbosity = 1
    params.n_ctx = options["window"]
    params.n_parallel = 1
    params.cache_ram_mib = 256
    params.slot_save_path = options["prompt_cache"]
    # Weights are repacked for the CPU, so a mapped file would be in memory twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # Two threads on one physical core slow each other badly, and most large machines count each core twice.
    threads = options["cores"] if options["cores"] <= 4 else max(4, options["cores"] // 2)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads

    server = xllamacpp.Server(params)
    print(server.listening_address, file=to_parent, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
