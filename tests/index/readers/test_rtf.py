import compressed_rtf
import pytest

from tests.support import outlook
from tests.support.documents import read, texts

FONTS = rb"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Arial;}{\f3\fcharset128 Mincho;}}"
WRAPPED = (
    rb"\fromhtml1 {\*\htmltag64 <p>}\htmlrtf {\htmlrtf0 It lasts 10{\*\htmltag84 <sup>}\htmlrtf {\super\htmlrtf0 6"
    rb"\htmlrtf }\htmlrtf0 {\*\htmltag92 </sup>} cycles {\*\htmltag84 &lt;}\htmlrtf <\htmlrtf0  a year in Z\'fcrich."
    rb"\htmlrtf\par}\htmlrtf0{\*\htmltag72 </p>}"
)
TABLE = (
    rb"\trowd\cellx900\cellx1800\cellx2700\pard\intbl\b Pier\cell Berth\cell Fee\b0\cell\row"
    rb"\trowd\clvmgf\cellx900\cellx1800\cellx2700\intbl North\cell Gull\cell 120\cell\row"
    rb"\trowd\clvmrg\cellx900\cellx2700\intbl\cell closed\cell\row\pard After.\par"
)
INNER_ROW = (
    rb"\pard\intbl\itap2 %s\nestcell %s\nestcell{\*\nesttableprops\trowd\cellx9\cellx99\nestrow}{\nonesttables\par}"
)
NESTED = (
    rb"\trowd\cellx900\cellx1800\cellx2700\pard\intbl\b Shed\cell Contents\cell Rent\b0\cell\row\pard\intbl North\cell"
    + b"".join(INNER_ROW % row for row in [(rb"{\b Goods}", rb"{\b Count}"), (b"oars", b"12"), (b"sails", b"500")])
    + rb"\pard\intbl\cell 120\cell\row"
)
FIELD = rb"{\field{\*\fldinst FORMFIELD {\*\formfield{%s{\*\ffname Box}}}}{\fldrslt}}"
FORM = b"%s Paid %s Late %s Kept, in %s." % (
    FIELD % rb"\fftype1\ffres1\ffdefres0",
    FIELD % rb"\fftype1\ffres25\ffdefres0",
    FIELD % rb"\fftype1\ffres25\ffdefres1",
    FIELD % rb"\fftype2\ffres1\ffhaslistbox\ffdefres0{\*\ffl Bern}{\*\ffl Z\'fcrich}",
)
BODIES = {
    FORM: ["☒ Paid ☐ Late ☒ Kept, in Zürich."],
    NESTED: [
        "Shed: North; Contents: [Table]; Rent: 120",
        "North, Contents",
        "Goods: oars; Count: 12",
        "Goods: sails; Count: 500",
    ],
    rb"Fitted{\footnote By the yard.\par} in May.": ["Fitted [Footnote: By the yard. ] in May."],
    rb"It lasts 10{\super 6} cycles on CO\sub 2\nosupersub , or 10\up6 7\up0 .": [
        "It lasts 10⁶ cycles on CO₂, or 10⁷."
    ],
    rb"It costs \strike 40\strike0 55{\v  or 30}{\deleted  or 35} euros.": ["It costs [deleted: 40] 55 euros."],
    rb"5 {\f1 m}g <a> \{b\} caf\'e9\par {\f2 \'e4\'e0} {\f3 \'93\'fa} \u8364?9 \uc0\u-10179\u-9176 .": [
        "5 μg <a> {b} café",
        "да 日 €9 🐨.",
    ],
    rb'{\listtext b)\tab}See {\field{\*\fldinst HYPERLINK "x"}{\fldrslt gate 7}}{\pict\bin3 }}}}{\footnote Shut.}': [
        "b) See gate 7 [Footnote: Shut.]"
    ],
    WRAPPED: ["It lasts 10⁶ cycles < a year in Zürich."],
    TABLE: ["Pier: North; Berth: Gull; Fee: 120", "Pier: North; Berth / Fee: closed", "After."],
}


def message(body, *, compressed=True):
    rtf = rb"{\rtf1\ansi\ansicpg1252\deff0" + FONTS + body + b"}"
    return outlook.outlook_message({outlook.BODY: "106", outlook.RICH_TEXT: compressed_rtf.compress(rtf, compressed)})


@pytest.mark.parametrize(("body", "expected"), BODIES.items(), ids=range(len(BODIES)))
def test_a_message_that_is_formatted_only_in_rtf_keeps_its_meaning(body, expected):
    assert texts("a.msg", message(body))[1:] == expected


def test_an_equation_is_named_as_not_read():
    documents, problems = read("a.msg", message(rb"The flow is {\mmath{\*\moMath{\mr q}}} at noon."))
    assert documents[0].text.endswith("The flow is [Equation] at noon.")
    assert problems == ["the equations in its text are not read"]
