"""A script: `extract.py SCRIPT FUNCTION`, with pairs of a file and the place for its result as JSON on standard input.

It runs in the peers' environment too, so it imports nothing of Strut.
"""

import json
import runpy
import sys
import time
from pathlib import Path


def main(script: str, function: str) -> None:
    """The function gives text, or text and a list of warnings. To raise is to refuse the file."""
    extract = runpy.run_path(script)[function]
    for file, result in json.load(sys.stdin):
        started = time.process_time()
        try:
            found = extract(Path(file))
        except Exception as error:  # noqa: BLE001 - each library has its own
            found = "", [f"{type(error).__name__}: {error}"]
        text, warnings = (found, []) if isinstance(found, str) else found
        seconds = time.process_time() - started
        Path(result).write_text(json.dumps({"text": text, "warnings": warnings, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
