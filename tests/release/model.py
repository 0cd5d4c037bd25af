"""The scripted model, both when the workspace is made and when its runs go on."""

from tests.support.agents import acting, edit, shell
from tests.support.model_server import replying

AGENT = acting(
    {
        "Raise the limit": [edit("limits.txt", "limit = 1", "limit = 2"), shell("echo raised > log.txt"), "It is 2."],
        "Write three files": [
            *(("write_file", {"path": f"{name}.txt", "content": f"{name}\n"}) for name in ("one", "two", "three")),
            "All three are written.",
        ],
        "Remember": ["I have noted the word heron.", "The word was heron."],
    }
)
EXTRACTOR = replying(numbered=lambda text: {"1": [{"field": "garden" if "Tomatoes" in text else "software"}]})


def script(request):
    return AGENT(request) if "tools" in request else None
