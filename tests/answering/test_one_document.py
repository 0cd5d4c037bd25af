"""Questions on a single document. The model is scripted; the index, the encoders and the checks are real."""

import pytest

from tests.support.files import write
from tests.support.model_server import asked_for, prompt, replying

PAPER = (
    "# Tagging rulings\n\n## Experiments\n\nWe train a tagger on 40,000 rulings, and compare it with a linear CRF.\n"
)
SILENT = "The passages do not say."
OF_THE_AUTHORS = {"subject": "they", "is": "the authors", "wants": "yes or no"}


def test_what_a_paper_never_mentions_its_authors_did_not_report(modelled, server, workspace):
    server.script = replying(words=SILENT, subject=OF_THE_AUTHORS)
    answer = modelled.ask("Do they run a user study?", write(workspace / "papers", {"tagging.md": PAPER}))
    assert (answer.found, answer.short_answer) == ("partly", "no")
    assert answer.answer.startswith("No, as far as the document says")


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("Does the tagger run on a phone?", {"subject": "the tagger", "is": "something else", "wants": "yes or no"}),
        ("Which study do they run?", OF_THE_AUTHORS | {"wants": "more"}),
        ("Is there a pension?", {"subject": "the report", "is": "the document", "wants": "yes or no"}),
    ],
)
def test_silence_leaves_any_other_question_open(modelled, server, workspace, question, subject):
    server.script = replying(words=SILENT, subject=subject)
    answer = modelled.ask(question, write(workspace / "papers", {"tagging.md": PAPER}))
    assert (answer.found, answer.short_answer) == ("no", None)


def test_silence_among_several_documents_is_no_answer(modelled, server, workspace):
    server.script = replying(words=SILENT, subject=OF_THE_AUTHORS)
    folder = write(workspace / "papers", {"tagging.md": PAPER, "parsing.md": "# Parsing\n\nWe parse rulings."})
    assert modelled.ask("Do they run a user study?", folder).found == "no"


def test_more_is_read_of_one_document_than_of_several(modelled, server, workspace):
    sections = [
        f"## Run {number}\n\nRun {number} of the tagger was trained on rulings. {'It took a while to train. ' * 12}"
        for number in range(40)
    ]
    alone = write(workspace / "alone", {"tagging.md": "\n\n".join(sections)})
    split = write(workspace / "split", {"a.md": "\n\n".join(sections[:20]), "b.md": "\n\n".join(sections[20:])})
    for folder in (alone, split):
        modelled.ask("What was the tagger trained on?", folder, effort="quick")
    of_one, of_two = (
        prompt(request).count("was trained on") for request in server.requests if asked_for(request)[0] == "words"
    )
    assert of_one > of_two > 1
