import pytest

from tests.support.documents import book, cited, read, texts
from tests.support.files import write


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O", ["10⁶ of H₂O"]),
        ("<style>p, .c3 { vertical-align: super }</style>10<span class=c3>6</span>", ["10⁶"]),
        ("<del>40</del><ins>55</ins>", ["[deleted: 40] 55"]),
        ("<s><p>Old rule. Gone.</p></s>", ["[deleted: Old rule.] [deleted: Gone.]"]),
        ('<span style="text-decoration: line-through">40</span> 55', ["[deleted: 40] 55"]),
        ('In 2019<sup><a href="#n3">[3]</a></sup>.', ["In 2019[^3]."]),
        ('<span style="display:none">0007</span>7 <!-- 8 --><p hidden>9<p>ten', ["7", "ten"]),
        ('<div role="tabpanel" hidden>On Linux</div>', ["On Linux"]),
        ("<p>Is it free?<div hidden>No.</div><a href=#b></a><p id=b hidden>Pay.", ["Is it free?", "No.", "Pay."]),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation>x</annotation></math>", ["(1/2)"]),
        ("<ol start=3 type=a><li><p>One<li>Two<ul><li>Dot</ul></ol>", ["c. One", "d. Two", "Dot"]),
        ("<input type=checkbox checked>Pets <select><option>Gas<option selected>Oil</select>", ["☒ Pets Oil"]),
        ("<button>Copy</button><p><button>Can I bring my dog?</button>", ["Can I bring my dog?"]),
        ("<p dir=rtl>الإيجار ٩٠٠ دينار", ["الإيجار ٩٠٠ دينار"]),
        ("<table><tr><th>Tenant<td>Ada<tr><th>Rent<td>900</table>", ["Tenant: Ada", "Rent: 900"]),
        (
            "<table><tr><td>North<td>ropes<td>12<tr><td>South<td>nets<td>7</table>",
            ["North; ropes; 12", "South; nets; 7"],
        ),
        (
            "<table><tr><th rowspan=2>Town<th colspan=2>May<tr><th>Low<th>High<tr><td>Oslo<td>4<td>16</table>",
            ["Town: Oslo; May Low: 4; May High: 16"],
        ),
        ("<table><tr><td><p>Hello<table><tr><th>A<th>B<tr><td>1<td>2</table></table>", ["Hello", "A: 1; B: 2"]),
        ("<table><tr><th>A<th>B<tr><td>x<td>12<br>500</table>", ["A: x; B: 12 / 500"]),
        ("<style>.a {font-size: .58em; position: relative; top: -.33em}</style>10<span class=a>6</span>", ["10⁶"]),
        ('CO<font style="font-size: 7pt; position: relative; bottom: -2pt">2</font>', ["CO₂"]),
        ('10<span style="font-size: 9px; position: relative; top: 1px">6</span>', ["106"]),
        ("<style>.a {display: none}</style>30<span class=a> or 14</span>", ["30"]),
        ("<style>.a {display: none} :checked ~ .a {display: block}</style><p class=a>Shown", ["Shown"]),
        ("<style>@media print { .a {display: none} }</style><p class=a>Shown", ["Shown"]),
        ("<style>.a {display: none}</style><script></script><p class=a>Shown", ["Shown"]),
        ('80 <font face="Symbol">m</font>m, 5 <span style="font-family: \'Symbol\'">\uf0b1</span>', ["80 μm, 5 ±"]),
        ("In 2019<a id=a href=#b>1</a>.<p><a id=b href=#a>1</a>20 came.", ["In 2019[^1].", "[^1] 20 came."]),
        ("See part <a id=a href=#b>3</a>.<p><a id=c href=#c>4</a> ends.", ["See part 3.", "4 ends."]),
        ('<ol style="list-style-type: lower-roman"><li>One<li>Two</ol>', ["i. One", "ii. Two"]),
        ("<style>li {list-style: none}</style><ol><li><span style='display:block'>(c)</span>Paint", ["(c) Paint"]),
        ("It is <img src=a> or <img alt=x^2> here. <img src=b>", ["It is [Picture] or [Picture: x^2] here."]),
        ("<math><mstack><mn>12</mn><mn>30</mn></mstack></math>", ["12; 30"]),
        ("<font>" * 3000 + "Deep", ["Deep"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_page_keeps_its_meaning(page, shown):
    assert texts("a.html", page) == shown


def test_a_struck_figure_is_not_joined_to_its_replacement_in_an_answer(strut, workspace):
    folder = write(workspace / "d", {"a.html": "<p>The locker fee is <del>40</del><ins>55</ins> euros a year."})
    statements = strut.ask("What is the locker fee?", folder).statements
    assert "The locker fee is [deleted: 40] 55 euros a year." in [statement.text for statement in statements]


def test_a_book_is_cited_by_the_chapters_of_its_contents():
    pages = {
        "one.html": '<link href="a.css"><p>10<span class="up">6</span> waves.<h2 id="b">II</h2><p>Ebb.',
        "more.html": "<p>Flood.",
    }
    found = cited("a.epub", book(pages, '<a href="one.html">Waves</a><a href="one.html#b">The Moon</a>'))
    assert {text: block.part for text, block in found.items()} == {
        "10⁶ waves.": "chapter “Waves”",
        **dict.fromkeys(["Ebb.", "Flood."], "chapter “The Moon”"),
    }


def test_a_book_that_its_seller_encrypted_says_so():
    locked = {"META-INF/encryption.xml": '<encryption><CipherReference URI="b/one.html"/></encryption>'}
    assert read("a.epub", book({"one.html": "x"}, **locked))[1] == ["encrypted by its seller"]


def test_the_marks_that_libreoffice_leaves_around_a_field_are_dropped():
    page = "<p>The bidder for the crossing between the mill and the island is \x04Reed Marine\x05 of Leith.</p>"
    assert texts("a.html", page + "<p>" + "Bids are opened in public. " * 20)[0].endswith("is Reed Marine of Leith.")


def test_the_empty_columns_of_a_table_with_one_row_are_named():
    page = "<table><tr><th>Grade<th>Brinell<th>Vickers<tr><td>A<td>293<td></table>"
    assert texts("a.html", page) == ["Grade: A; Brinell: 293", "[Columns without text] Vickers"]
