"""A stand-in language server, run as a script. Its one argument says how it misbehaves.

It counts UTF-16 code units, finds words by their letters, and tells by hover what it can reach.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from urllib.parse import unquote

MODE, TEXTS = sys.argv[1], {}


def send(message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()


def ranges(text, word):
    for number, line in enumerate(text.splitlines()):
        for found in re.finditer(word, line):
            start, end = (len(line[:at].encode("utf-16-le")) // 2 for at in found.span())
            yield {"start": {"line": number, "character": start}, "end": {"line": number, "character": end}}


def can(act):
    try:
        return bool(act())
    except OSError:
        return False


def answer(method, params):
    files = {each.as_uri(): TEXTS.get(each.as_uri()) or each.read_text() for each in sorted(Path.cwd().rglob("*.py"))}
    if method == "textDocument/hover":
        reach = {"secret": can(Path(".env").read_text), "write": can(lambda: Path("made").write_text("x"))}
        return {"contents": json.dumps(reach | {"key": "OPENAI_API_KEY" in os.environ, "born": BORN})}
    if method == "textDocument/rename":
        edits = {
            uri: [{"range": each, "newText": params["newName"]} for each in ranges(text, "total")]
            for uri, text in files.items()
        }
        return {
            "changes": edits
            | ({Path(MODE[5:]).absolute().as_uri(): next(iter(edits.values()))} if MODE.startswith("also:") else {})
        }
    if MODE == "secret":
        return {"uri": Path(".env").absolute().as_uri(), "range": next(ranges("x", "x"))}
    return [{"uri": uri, "range": each} for uri, text in files.items() for each in ranges(text, "total")]


BORN = time.time()
if MODE == "dead":
    sys.exit("cannot find the frobnicator")
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    method, params = message.get("method"), message.get("params") or {}
    if method == "initialize" and MODE != "mute":
        offers = {f"{each}Provider": True for each in ("definition", "references", "hover", "rename")}
        send({"id": message["id"], "result": {"capabilities": offers}})
    elif method in {"textDocument/didOpen", "textDocument/didChange"}:
        uri = params["textDocument"]["uri"]
        TEXTS[uri] = params["textDocument"].get("text") or params["contentChanges"][0]["text"]
        found = [{"range": each, "message": "bad word", "severity": 2} for each in ranges(TEXTS[uri], "bad")]
        send({"method": "textDocument/publishDiagnostics", "params": {"uri": unquote(uri), "diagnostics": found}})
    elif "id" in message and MODE not in {"mute", "hung"}:
        if MODE == "crashing" or (
            MODE == "fragile" and Path("crash").exists() and Path("crash").stat().st_mtime > BORN
        ):
            sys.exit("it broke")
        if MODE == "babbling":
            print("Content-Length: 3\r\n\r\nabc", flush=True)
        send({"id": message["id"], "result": [7] if MODE == "odd" else answer(method, params)})
