"""verify, check, filter and rank, with the real encoders."""

import pytest

from strut import RunStopped, Strut
from strut.evidence.selection.criteria import Criterion, what_is_denied
from tests.support.files import write
from tests.support.model_server import prompt, replying

FILLER = "".join(f"Room {number} is painted in spring.\n\n" for number in range(20))
LEASES = {
    "ash.md": f"{FILLER}The tenant may:\n\na) paint the walls;\n\nb) keep a dog or a cat.\n",
    "birch.md": f"The tenant may not:\n\na) smoke indoors;\n\nb) keep a dog or a cat.\n\n{FILLER}",
    "cedar.md": "The rent is due on the first day of each month.\n",
}
PETS = "The tenant may keep a pet."


@pytest.fixture
def leases(workspace, strut):
    strut.index(write(workspace / "leases", LEASES))
    return list(LEASES)


@pytest.fixture
def unsure(workspace, cli):
    """The encoders are never sure of a yes."""
    write(
        workspace / ".strut",
        {"harness.toml": "[entries]\nclauses.supports_from = 1.0\n"},
    )
    cli("trust")


def test_verify_reads_an_item_with_its_lead_in_and_needs_no_model(leases, strut):
    outputs = [strut.tool("verify", {"claim": PETS, "evidence": [name]}) for name in leases]
    assert [output["verdict"] for output in outputs] == ["supported", "contradicted", "unknown"]
    assert [row["text"] for row in outputs[1]["rows"]] == ["The tenant may not: b) keep a dog or a cat."]
    assert all(strut.cite(chash).document == "birch.md" for chash in outputs[1]["citations"])
    assert outputs[2]["citations"] == []


def test_verify_searches_for_its_own_evidence_and_takes_no_rejected_option_for_the_decision(notes, modelled, server):
    modelled.index(notes)
    claims = ["The cache has room for ten entries.", "The cache holds 11 entries.", "The cache lives in Redis."]
    assert [modelled.tool("verify", {"claim": claim, "read": 1})["verified"] for claim in claims] == [
        True,
        False,
        False,
    ]
    assert server.requests == []


def test_documents_that_disagree_lower_the_confidence(leases, strut):
    output = strut.tool("verify", {"claim": PETS, "evidence": leases})
    assert output["confidence"] < 0.7
    assert {row["document"] for row in output["rows"]} >= {"ash.md", "birch.md"}


@pytest.mark.parametrize(("said", "verdict"), [("true", "supported"), ("unknown", "unknown"), ("?", "unknown")])
def test_a_small_model_settles_what_the_encoders_are_unsure_of(unsure, leases, modelled, server, said, verdict):
    server.script = replying(answer={"answer": said})
    output = modelled.tool("verify", {"claim": PETS, "evidence": ["ash.md"]})
    assert (output["verdict"], output["tally"]["unknown"]) == (verdict, ["leases:ash.md"] * (said == "?"))
    assert "keep a dog" in prompt(server.requests[0])


@pytest.mark.parametrize(("said", "verdict"), [("false", "contradicted"), ("unknown", "unknown"), ("true", "unknown")])
def test_a_small_model_confirms_or_rejects_a_lean_and_cannot_reverse_it(
    workspace, cli, leases, modelled, server, said, verdict
):
    write(workspace / ".strut", {"harness.toml": "[entries]\nclauses.contradicts_from = 1.0\n"})
    cli("trust")
    server.script = replying(answer={"answer": said})
    assert modelled.tool("verify", {"claim": PETS, "evidence": ["birch.md"]})["verdict"] == verdict
    assert len(server.requests) == 1


def test_verify_reads_the_definition_of_a_claims_subject(workspace, strut):
    rules = [f"Expenses for travel shall be filed in office {number}." for number in range(14)]
    definition = "“Expenses” means the costs of travel, meals, hotels, software and office furniture."
    strut.index(write(workspace / "rules", {"costs.md": "\n\n".join([*rules, definition])}))
    output = strut.tool("verify", {"claim": "Expenses shall include only travel.", "evidence": ["costs.md"]})
    assert (output["verdict"], output["rows"][0]["text"]) == ("contradicted", definition)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The tenant may keep a dog or a cat in the flat, and in the yard behind it.", "contradicted"),
        ("The tenant shall keep a record of any pet that visits the building next door.", "unknown"),
    ],
)
def test_a_denial_is_contradicted_only_by_a_text_that_affirms_it(strut, text, verdict):
    assert (
        strut.tool("verify", {"claim": "The tenant shall not keep any pet.", "evidence": [text]})["verdict"] == verdict
    )


@pytest.mark.parametrize(
    ("claim", "denied"),
    [
        ("Staff must not share any key.", "Staff may share some key."),
        ("The cache doesn't expire.", "The cache does expire."),
        ("Guests can't smoke.", "Guests can smoke."),
        ("It won’t retry.", "It will retry."),
        ("The job never retries.", "The job sometimes retries."),
        ("The job is retried if it does not end.", None),
        (PETS, None),
    ],
)
def test_what_a_claim_denies(claim, denied):
    assert what_is_denied(claim) == denied


def test_a_claim_is_checked_when_a_question_makes_one(notes, strut):
    assert strut.ask("Is it true that the cache holds 99 entries?", notes).answer.startswith("Contradicted")


@pytest.mark.parametrize(("second", "ok"), [("true", True), ("unknown", True), ("false", False), ("?", False)])
def test_check_passes_only_if_nothing_contradicts_and_all_was_judged(modelled, server, second, ok):
    server.script = replying(answer={"answer": second})
    items = [{"id": "a", "text": "Alpha uses TLS."}, "Beta."]
    output = modelled.tool("check", {"items": items, "check_instruction": "uses TLS"})
    assert (output["ok"], output["evidence"][0]) == (
        ok,
        {"item_id": "a", "quote": "Alpha uses TLS.", "role": "supports", "citations": []},
    )


def test_filter_goes_through_every_document_and_shows_the_clause(leases, strut):
    output = strut.tool("filter", {"items": leases, "criterion": PETS})
    (kept,) = output["items"]
    assert (kept["document"], kept["_row"]["sources"][-1]["quote"]) == ("ash.md", "b) keep a dog or a cat.")
    assert "opposite" in output["rationale"][1]["reason"]


def test_filter_keeps_likely_prose_unasked_and_no_label_without_a_verdict(unsure, leases, modelled, server):
    server.script = lambda request: "{"
    output = modelled.tool("filter", {"items": [*leases, "Flat 4b"], "criterion": PETS})
    assert [row["document"] for row in output["items"]] == ["ash.md"]
    assert output["rationale"][0]["reason"].startswith("probably")
    assert len(output["tally"]["unknown"]) == 1
    assert {"Flat 4b" in prompt(request) for request in server.requests} == {True}


def test_a_filter_keeps_no_text_for_its_wording_alone(workspace, strut):
    texts = {
        "ash.md": "The tenant may keep one cat in the flat.",
        "elm.md": "The tenant may keep one dog in the flat.",
        "oak.md": "The tenant may not keep a cat or a dog in the flat.",
        "yew.md": "The tenant may keep one bicycle in the flat.",
    }
    strut.index(write(workspace / "flats", {name: f"{FILLER}{text}\n" for name, text in texts.items()}))
    kept = strut.tool("filter", {"items": list(texts), "criterion": PETS})["items"]
    assert [row["document"] for row in kept] == ["ash.md", "elm.md"]


def test_a_long_text_of_the_callers_passes_a_filter_whole(strut):
    text = f"{FILLER * 2}Tenants are welcome to keep pets.".replace("\n\n", " ")
    assert [row["text"] for row in strut.tool("filter", {"items": [text], "criterion": PETS})["items"]] == [text]


def test_a_subject_is_judged_with_no_model(notes, strut):
    strut.index(notes)
    kept = strut.tool("filter", {"items": strut.tool("search")["rows"], "criterion": "is about gardening"})["items"]
    assert [row["document"] for row in kept] == ["garden.txt"]


def test_rank_lifts_what_meets_the_criterion_and_otherwise_keeps_the_order(leases, modelled, server):
    def ranked(criterion):
        output = modelled.tool("rank", {"items": leases[::-1], "criterion": criterion})
        return [row["document"] for row in output["ranked"]]

    assert ranked(PETS) == ["ash.md", "cedar.md", "birch.md"]
    assert ranked("Volcanoes can erupt under glaciers.") == leases[::-1]
    assert server.requests == []


def test_rank_keeps_the_order_of_rows_that_all_surely_meet_the_criterion(workspace, strut):
    texts = {
        "ash.md": "The tenant may keep a pet in the flat, such as a dog or a cat.",
        "elm.md": "The tenant may keep a pet, and need not tell the caretaker.",
    }
    strut.index(write(workspace / "flats", {name: f"{FILLER}{text}\n" for name, text in texts.items()}))
    for given in (["ash.md", "elm.md"], ["elm.md", "ash.md"]):
        assert [row["document"] for row in strut.tool("rank", {"items": given, "criterion": PETS})["ranked"]] == given


def test_a_long_reading_waits_for_approval(leases, workspace, monkeypatch):
    monkeypatch.setattr("strut.evidence.cost_estimates.ENTAILMENT_TOKENS_PER_SECOND", 1e-4)
    with Strut(workspace, model="none") as strut, pytest.raises(RunStopped, match="minutes to read"):
        strut.tool("filter", {"items": leases, "criterion": PETS})


@pytest.mark.parametrize(
    ("criterion", "claim"),
    [
        (PETS, PETS),
        ("the tenant may keep a pet", PETS),
        ("Is there a deposit?", "There is a deposit."),
        ("Does it allow pets?", "This does allow pets."),
        ("allows pets", "This allows pets."),
        ("specify a deposit", "This specifies a deposit."),
        ("leases that forbid pets", "This forbids pets."),
        ("limits the rent", "This limits the rent."),
        ("about pets", "This is about pets."),
        ("storage costs", "This is about storage costs."),
    ],
)
def test_a_criterion_becomes_a_claim(criterion, claim):
    assert Criterion.of(criterion).claim == claim


def test_rank_by_a_subject_leaves_a_searchs_order_and_sorts_any_other(notes, strut):
    strut.index(notes)
    hits = strut.tool("search", {"query": "cache memory"})
    assert [
        row["id"] for row in strut.tool("rank", {"items": hits["rows"], "criterion": "tomatoes"})["ranked"]
    ] == hits["ids"]
    ranked = strut.tool("rank", {"items": ["cache.md", "retries.md", "garden.txt"], "criterion": "tomatoes"})["ranked"]
    assert ranked[0]["document"] == "garden.txt"
