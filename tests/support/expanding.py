"""Small files that cost a careless reader gigabytes or minutes."""

import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def aliases(levels=9):
    lists = "".join(f"a{i}: &a{i} [{','.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, levels + 1))
    return f"a0: &a0 [{','.join(['lol'] * 9)}]\n{lists}"


def merges(levels=30):
    return "m0: &m0 {k: v}\n" + "".join(f"m{i}: &m{i} {{<<: [*m{i - 1}, *m{i - 1}]}}\n" for i in range(1, levels + 1))


def long_aliases():
    return f"s: &s {'x' * 40_000}\nl: [{','.join(['*s'] * 15_000)}]\n"


def docx(body, prolog="", method=ZIP_DEFLATED):
    with ZipFile(packed := BytesIO(), "w", method) as archive:
        archive.writestr("word/document.xml", f"{prolog}<w:document {WORD}><w:body>{body}</w:body></w:document>")
    return packed.getvalue()


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def entities():
    levels = "".join(f'<!ENTITY e{i} "{f"&e{i - 1};" * 10}">' for i in range(1, 10))
    return docx(paragraph("&e9;"), f'<!DOCTYPE d [<!ENTITY e0 "lol ">{levels}]>')


def stream(content, entries=b"", times=1):
    """`content` is an iterable of bytes, so that it need not fit in memory."""
    packer = zlib.compressobj()
    data = b"".join([*map(packer.compress, content), packer.flush()])
    for _ in range(times - 1):
        data = zlib.compress(data)
    head = b"<<%s/Length %d/Filter[%s]>>" % (entries, len(data), b"/FlateDecode" * times)
    return b"%s\nstream\n%s\nendstream" % (head, data)


def pdf(*streams, pages=1):
    """Every page shows the first stream. Any of them can draw stream N as `/XN Do`."""
    forms = b"".join(b"/X%d %d 0 R" % (number, number + 4) for number in range(len(streams)))
    resources = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<%s>>>>" % forms
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, b"3 0 R " * pages),
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources%s>>" % resources,
        *streams,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % (number, part) for number, part in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R>>\n%%%%EOF" % body


def page_of_text():
    return b"".join(b"BT/F 9 Tf 50 %d Td(%s)Tj ET\n" % (700 - 10 * line, b"Some words. " * 9) for line in range(60))


def nested_forms(levels=12):
    form = b"/Subtype/Form/BBox[0 0 612 792]"
    calls = [stream([b"/X%d Do " % (level + 1) * 10], form) for level in range(levels)]
    return pdf(*calls, stream([page_of_text()], form))
