"""One question with the embedded model, beside one plain retrieve-and-summarize call to the same model."""

import asyncio
import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.measure import STRUT, Measured, measure
from strut import Hit, Strut
from strut.base.config.settings import load_settings
from strut.base.progress import ignore
from strut.models.llm.messages import Request
from strut.models.llm.providers import connect

PASSAGES = 10
INSTRUCTIONS = "Answer the question from the numbered passages, and cite them by number."


def run(question: str, folder: Path, work: Path) -> list[dict[str, str]]:
    """Prints each answer too, for whoever runs this to judge."""
    ask = (*STRUT, "ask", question, "--workspace", work, "--json")
    runs = {
        "Indexing the folder, once": measure(*STRUT, "index", folder, "--workspace", work, "--json"),
        "`ask`": measure(*ask),
        "`ask` again": measure(*ask),
        "`ask --model none`": measure(*ask, "--model", "none"),
        "Plain retrieve-and-summarize": measure(sys.executable, "-m", "benchmarks.ask", work, question),
    }
    for name, measured in runs.items():
        print(f"## {name}\n\n{measured.json.get('answer', '')}\n", file=sys.stderr)
    return [_row(name, measured) for name, measured in runs.items()]


def _row(name: str, measured: Measured) -> dict[str, str]:
    usage = measured.json.get("usage", {})
    return {
        "": name,
        "Time": f"{measured.seconds:.1f} s",
        "Peak memory": f"{measured.megabytes / 1000:.1f} GB",
        "Model calls": str(usage.get("model_calls", 0)),
        "Tokens in / out": f"{usage.get('input_tokens', 0):,} / {usage.get('output_tokens', 0):,}",
    }


async def plain_answer(question: str, hits: list[Hit], work: Path, reply_tokens: int) -> dict[str, object]:
    passages = "\n\n".join(f"[{number}] {hit.document}\n{hit.text}" for number, hit in enumerate(hits, 1))
    provider = connect("embedded", load_settings(work, {}))
    await provider.start(ignore)
    reply = await provider.complete(
        Request.of(INSTRUCTIONS, f"{passages}\n\n{question}", max_tokens=reply_tokens), ignore
    )
    await provider.close()
    return {"answer": reply.text, "usage": asdict(reply.usage)}


if __name__ == "__main__":
    with Strut(sys.argv[1]) as strut:
        found = strut.search(sys.argv[2], limit=PASSAGES)
    print(json.dumps(asyncio.run(plain_answer(sys.argv[2], found, strut.workspace, 500))))
