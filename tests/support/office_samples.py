"""Small files that use as much of their formats as they can, for fuzzing."""

from tests.support.documents import RELATIONSHIPS, book_parts, word_parts

PAGE = """<h1>A</h1><ol start="2" type="i"><li>10<sup>6</sup> <del>4</del><input value="x"></ol>
<table><tr><th rowspan="2">B<th colspan="2">C<tr><th>D<th>E<tr><td>1<td><table><tr><td>2</table></table>
<style>@media print { .a { display: none } }</style><a id="m" href="#n">1</a> <img alt="x"> and
<span class="a" style="font-size: 1pt; position: relative; top: -0.4em">2</span>
<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>"""

_CHART = """<chart><ser><cat><lvl><pt idx="0"><v>A</v></pt></lvl></cat>
<val><formatCode>0%</formatCode><pt idx="0"><v>0.5</v></pt></val></ser></chart>"""
_WORD = """<p><pPr><pStyle val="S"/><outlineLvl val="1"/><numPr><ilvl val="0"/><numId val="1"/></numPr></pPr>
<r><rPr><position val="6"/></rPr><t>A</t><sym font="Symbol" char="F06D"/><footnoteReference id="1"/>
<fldChar><ffData><ddList><result val="0"/><listEntry val="B"/></ddList></ffData></fldChar>
<graphicData><chart r:id="chart"/></graphicData></r></p>
<tbl><tr><trPr><gridBefore val="1"/></trPr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>C</t></r></p></tc></tr>
<tr><tc><tcPr><gridSpan val="1"/><vMerge val="continue"/></tcPr></tc></tr></tbl>"""
_NUMBERING = """<abstractNum abstractNumId="1"><lvl ilvl="0"><start val="1"/><numFmt val="upperRoman"/>
<lvlText val="%1."/></lvl></abstractNum><num numId="1"><abstractNumId val="1"/></num>"""
_TEXT = '<txBody><p><pPr lvl="1"><buAutoNum type="alphaLcParenR" startAt="2"/></pPr><r><rPr baseline="9"/><t>A</t></r></p></txBody>'
_SLIDE = f"""<sld show="1"><cSld><spTree><sp>{_TEXT}</sp><graphicFrame><graphic><graphicData><tbl>
<tr><tc gridSpan="2" rowSpan="2">{_TEXT}</tc><tc hMerge="1"/></tr><tr><tc vMerge="1"/></tr>
</tbl></graphicData></graphic></graphicFrame></spTree></cSld></sld>"""
_OPEN_DOCUMENT = """<content><styles><style name="S" parent-style-name="S"><text-properties text-position="sub"/></style>
<list-style name="L"><number level="1" num-format="a" display-levels="1" start-value="2"/></list-style></styles>
<body><text><forms><listbox id="c"><option label="D" current-selected="true"/></listbox></forms>
<p><control control="c"/><fieldmark type="list"><param name="Dropdown_Selected" value="0"/></fieldmark></p>
<h outline-level="1">A</h><list style-name="L"><list-item start-value="3"><p style-name="S">B
<frame width="9in" height="9in"><image/></frame></p></list-item></list><table><table-row number-rows-repeated="2">
<table-cell number-columns-spanned="2" number-rows-spanned="2" number-columns-repeated="2"><p>C</p></table-cell>
</table-row></table></text></body></content>"""

_OLD_BOOK = """<package><manifest><item id="a" href="a.html" media-type="text/html"/>
<item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest><spine><itemref idref="a"/></spine></package>"""

PACKAGES = {
    "a.docx": word_parts(_WORD, numbering=_NUMBERING, footnotes='<footnote id="1"/>', chart=_CHART),
    "a.pptx": {
        "ppt/presentation.xml": f"<deck xmlns:r='{RELATIONSHIPS}'><sldIdLst><sldId r:id='s'/></sldIdLst></deck>",
        "ppt/_rels/presentation.xml.rels": '<links><link Id="s" Target="slide.xml"/></links>',
        "ppt/slide.xml": _SLIDE,
    },
    "a.odt": {"content.xml": _OPEN_DOCUMENT},
    "a.epub": book_parts({"a.html": f'<link href="a.css">{PAGE}<p id="b">B'}, '<a href="a.html#b">B</a>'),
    "old.epub": {
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": _OLD_BOOK,
        "toc.ncx": '<ncx><navPoint><navLabel><text>A</text></navLabel><content src="a.html#b"/></navPoint></ncx>',
        "a.html": PAGE,
    },
}
