from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.errors import InputError
from strut.index.catalog.document_metadata import aspects_of
from strut.index.catalog.where import parse as parse_where
from strut.index.readers.markdown import parse
from strut.index.text.numbers_and_dates import as_date, as_number
from tests.support.files import write


@pytest.mark.parametrize(
    "text",
    [
        "---\nStatus: Final\nSuperseded-By: Ann and Bo\n---\nText.",
        "---\nstatus: Final\nsuperseded_by: Ann and Bo\nbad: a: b\n---\nText.",
        '+++\nstatus = "Final"\n"superseded by" = "Ann and Bo"\n+++\nText.',
        "STATUS: Final\nSuperseded-By: Ann\n   and Bo\n\nText.",
        "# T\n\n## Metadata\n\n- **Status**: Final\n- **Superseded by:** Ann\n  and Bo\n\n## Later\n\n- **Status**: Done",
        "# T\n\n**Status**: Final  \n**Superseded by**: Ann and Bo\n\nText.",
        "# T\n\n| Field | Value |\n|---|---|\n| Status | Final |\n| **Superseded by** | Ann and Bo |",
        "# T\n\nText.\n\n## Status\n\nFinal\n\n## Superseded by\n\nAnn and Bo\n",
    ],
)
def test_aspects_are_found_in_every_common_form(text):
    aspects = aspects_of(parse(text))
    assert (aspects["status"], aspects["superseded_by"]) == ("Final", "Ann and Bo")


@pytest.mark.parametrize(
    "text",
    [
        "```\nStatus: Final\n```",
        "# T\n\n    Status: Final",
        "# T\n\n## Status\n\n```\nFinal\n```",
        "# T\n\nIntro.\n\n## Phase one\n\nIt went well enough, all told.\n\n- **Status**: Final",
    ],
)
def test_code_and_the_body_are_no_source_of_aspects(text):
    assert aspects_of(parse(text)) == {}


RECORDS = {
    "a.md": "---\nstatus: Implemented (phase 1)\nsize: 9\ncreated: 2019-12-31\ntags: [db, C++]\nowner: Lee, Ann\n---\nA.",
    "b.md": "---\nStatus: Partially Implemented\nsize: 10\ncreated: 5 March 2020\ntags: web, db\n---\nB.",
    "old/c.txt": "Status: Superseded by RDR-2\nSize: 1,200\nCreated: 2021/01/02\n\nC.",
    "d.py": "status = 'Implemented'",
}


def test_conditions_compare_values_as_what_they_are(strut, workspace):
    strut.index(write(workspace / "d", RECORDS))
    expected = {
        "STATUS=implemented": "a",
        "status=Superseded": "c",
        "status!=Implemented": "bc",
        "status=*implemented*": "ab",
        "size>9": "bc",
        "size<=10, size>=10": "b",
        "size=1200": "c",
        "size=9.0": "a",
        "created>=2020": "bc",
        "created=2020": "b",
        "created>2020": "c",
        "created<2020-03-05": "a",
        "created<=2020-03": "ab",
        "tags=db": "ab",
        "tags=c++": "a",
        "tags!=web": "a",
        "owner=Lee, Ann,size=9": "a",
        'owner="Lee, Ann"': "a",
        "path=old/*": "c",
        "content_type=code": "d",
        "content-type=markdown": "ab",
        "status='; --": "",
    }
    for where, names in expected.items():
        hits = strut.search("anything", where=where, documents=True)
        assert "".join(sorted(hit.document.removeprefix("old/")[0] for hit in hits)) == names, where


def test_a_filter_applies_before_the_cut(strut, workspace):
    files = {f"{n}.md": f"Status: Draft\n\nZebra stripes {n}." for n in range(300)}
    strut.index(write(workspace / "d", files | {"weak.md": "Status: Final\n\nOn horses."}))
    assert [hit.document for hit in strut.search("zebra stripes", where="status=Final")] == ["weak.md"]


def test_a_mistyped_key_or_condition_is_pointed_out(cli, workspace):
    cli("index", write(workspace / "d", RECORDS))
    typo = cli("search", "x", "--where", "stauts=Final", "--json")
    assert (typo.json["hits"], "Did you mean status?" in typo.err) == ([], True)
    for where, message in {
        "status": "not a condition",
        "size>big": "not a number or a date",
        "created>1/2/2020": "month first",
    }.items():
        result = cli("search", "x", "--where", where)
        assert (result.status, message in result.error) == (2, True)


@given(st.text("ab1 ,=<>!\"'-"))
def test_any_expression_is_parsed_or_refused_clearly(text):
    with suppress(InputError):
        assert all(
            condition.key and condition.operator in {"=", "!=", "<", ">", "<=", ">="} for condition in parse_where(text)
        )


@given(st.dates(), st.sampled_from(["%m-%d", "%d %B", "%b %d,", "%d.%m."]))
def test_a_date_is_the_same_in_every_plain_spelling(day, form):
    year = f"{day.year:04}"
    spelled = (
        f"{year}-{day:%m-%d}" if form == "%m-%d" else f"{day.strftime(form)}{'' if form.endswith('.') else ' '}{year}"
    )
    assert as_date(spelled) == day.isoformat()


def test_numbers_are_read_as_written_and_identifiers_are_not_numbers():
    assert [as_number(text) for text in ("1,234.5", "(12)", "-$3", "45%", "1e3", "1 000")] == [
        1234.5,
        -12,
        -3,
        45,
        1000,
        1000,
    ]
    assert {as_number(text) for text in ("1, 2", "1,23", "1.2.3", "2020-01", "9" * 20, "nan", ".")} == {None}


BODY = "# T\n\nThe body says a good deal.\n\n## Last part\n\nIt ends here, after all that was said.\n"


@pytest.mark.parametrize(
    "foot",
    [
        "Owner: Ann Lee",
        "\nOwner: Ann Lee\nReviewed: 2024-01-02\n",
        "\n---\n\n**Owner:** Ann Lee\n\n**Reviewed**: 2024-01-02\n\n---\n",
        "\n*Owner: Ann Lee*\n",
        "\nUpdated: May 2024 · Owner: Ann Lee · Team: Ops",
        "\nIt went to [owner:: Ann Lee] in May. So it goes, or so they say.",
        "\nowner:: Ann Lee\n\nAnd that is the end of the story.",
    ],
)
def test_fields_at_the_foot_and_inline_are_aspects(foot):
    assert aspects_of(parse(BODY + foot))["owner"] == "Ann Lee"


@pytest.mark.parametrize(
    "foot",
    [
        "\nNote: bring a coat",
        "\nQ: Why?\nA: Cost",
        "\nResult: it failed for a reason that nobody knew.",
        "\nOwner: Bo\n\n## Another risk\n\nThis one is worse than the first.\n\nOwner: Ann",
        "\nUse `std:: vector` with some care, and all is well.",
    ],
)
def test_a_closing_remark_or_a_field_of_each_section_is_no_aspect(foot):
    assert aspects_of(parse(BODY + foot)) == {}


def test_inline_tags_join_the_listed_ones():
    text = (
        "---\ntags: [Garden]\n---\n#garden #to/do, see #12, [a](#top), `#code`, a#b and #ff0000.\n\n```\n#fenced\n```"
    )
    assert aspects_of(parse(text), is_note=True)["tags"] == ["Garden", "to/do"]
