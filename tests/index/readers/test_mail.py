import pytest

from tests.support import outlook
from tests.support.documents import cited, mail, mailbox, read, texts, word
from tests.support.files import write

REPORT = word("<p><r><t>The valve was replaced.</t></r></p>")


def test_a_mailbox_is_cited_by_message_and_has_senders_and_dates_as_fields(strut, workspace):
    reply = mail("The plumber charges 90 euros an hour.", From="Bo <bo@example.com>", Date="9 Jun 2024 10:00 GMT")
    folder = write(workspace / "d", {"a.mbox": mailbox(mail("Who can service it?"), reply)})
    assert "d/a.mbox, message 2" in strut.ask("What does the plumber charge?", folder).answer
    for where, name in {"from=Bo": "a.mbox#2", "date<2024-06-01": "a.mbox#1"}.items():
        assert [entry.document for entry in strut.catalog.documents(where=where)] == [name]


def test_the_html_version_is_read_since_the_plain_one_loses_superscripts():
    assert texts("a.eml", bytes(mail("106 cycles", html="<p>10<sup>6</sup> cycles"))) == [
        "From: Ada Lee <ada@example.com>; To: bo@example.com; Date: 2024-05-07 09:30; Subject: Boiler",
        "10⁶ cycles",
    ]


def test_attachments_are_read_by_their_own_readers_or_named():
    attachments = {"r.docx": REPORT, "t.csv": b"part,cost\nvalve,30\n", "old.eml": mail("It leaks.", Subject="Leak")}
    attachments |= {"x.zip": b"PK", ".env": b"A=1", "cut.docx": REPORT[:50]}
    data = mailbox(mail("See these.", attachments))
    parts = {text: block.part for text, block in cited("a.mbox", data).items()}
    assert [parts[text] for text in ("The valve was replaced.", "part: valve; cost: 30", "It leaks.")] == [
        f"message 1, attachment {name}" for name in ("r.docx", "t.csv", "old.eml")
    ]
    assert [problem.split(": ")[1][:10] for problem in read("a.mbox", data)[1]] == [
        "not a kind",
        "may hold s",
        "damaged, t",
    ]


def test_what_a_reply_quotes_is_cited_from_the_message_that_said_it():
    first = mail("It costs 40.\n\nRegards")
    reply = mail("> It costs 40.\nNo, 55.\n\n-----Original Message-----\nFrom: Ada\n\nIt costs\n40.\n\nRegards")
    (_, document), _ = read("a.mbox", mailbox(first, reply))
    assert document.text.endswith("> It costs 40.\nNo, 55.")
    assert cited("a.mbox", mailbox(first, reply))["It costs 40."].part == "message 1"
    assert cited("a.eml", bytes(reply))["It costs 40."].leads == ("Quoted from an earlier message",)


@pytest.mark.parametrize(
    "data",
    [
        "Subject: Café\n\nA café in Zürich opens at nine.\n".encode(),
        "\ufeffSubject: Café\r\n\r\nA café in Zürich opens at nine.\r\n".encode(),
        "Subject: Café\r\rA café in Zürich opens at nine.\r".encode(),
        b"Subject: =?iso-8859-1?q?Caf=E9?=\nContent-Type: text/plain; charset=iso-8859-1\n"
        b"Content-Transfer-Encoding: quoted-printable \n\nA caf=E9 in Z=FCrich op=\nens at nine.\n",
        "Subject: =?utf-8?b?Q2Fmw6k=?=\nContent-Type: text/plain; charset=nonsense\n\nA café in Zürich opens at nine.".encode(),
        *("Subject: Café\n\nA café in Zürich opens at nine.\n".encode(name) for name in ("utf-16", "utf-16-be")),
    ],
    ids=["raw", "windows", "old mac", "quoted-printable", "unknown charset", "utf-16", "utf-16 with no mark"],
)
def test_a_message_reads_the_same_however_it_was_encoded(data):
    assert texts("a.eml", data) == ["Subject: Café", "A café in Zürich opens at nine."]


def test_a_line_that_starts_with_from_starts_no_message():
    data = mailbox(mail("x")) + b">From here on it is dry.\nFrom noon 12:00 it rains.\nTake care.\n"
    (document,), _ = read("a.mbox", data)
    assert document.text.endswith("From here on it is dry.\nFrom noon 12:00 it rains.\nTake care.")


def test_messages_inside_messages_stop_at_a_limit():
    message = mail("The core.")
    for _ in range(8):
        message = mail("See inside.", {"in.eml": message})
    assert "limit of 5 messages" in read("a.eml", bytes(message))[1][0]


def test_a_date_in_iso_form_is_a_date():
    assert texts("a.eml", b"Date: 2025-07-29T12:42:06.000Z\n\nHello.")[0] == "Date: 2025-07-29 12:42"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_outlook_message_gives_its_people_its_html_and_its_attachments(encoding):
    html = "<p>The valve in the café in Zürich lasts 10<sup>6</sup> cycles.".encode(encoding)
    people = [
        {outlook.NAME: name, outlook.ADDRESS: f"{name.lower()}@example.com", outlook.RECIPIENT_TYPE: kind}
        for name, kind in (("Bo", 1), ("Cy", 2))
    ]
    report = {outlook.METHOD: 1, outlook.FILE_NAME: "r.docx", outlook.CONTENT: REPORT}
    data = outlook.outlook_message({outlook.BODY: "106", outlook.HTML: html, outlook.CODE_PAGE: 1252}, people, [report])
    assert {text: block.part for text, block in cited("a.msg", data).items()} == {
        'From: "Ada Lee" <ada@example.com>; To: Bo <bo@example.com>; Cc: Cy <cy@example.com>; Date: 2024-05-07 09:30; '
        "Subject: Boiler; Attachments: r.docx": "",
        "The valve in the café in Zürich lasts 10⁶ cycles.": "",
        "The valve was replaced.": "attachment r.docx",
    }


def test_what_an_outlook_message_holds_and_is_not_read_is_named():
    forwarded = {outlook.METHOD: 5, outlook.NAME: "Leak"}
    assert read("a.msg", outlook.outlook_message({outlook.RICH_TEXT: b"LZFu"}, attachments=[forwarded]))[1] == [
        "its formatted text is damaged, so superscripts, struck text and tables are lost",
        "attachment Leak: it is an Outlook item or a link; save it by itself",
    ]
