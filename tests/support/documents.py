"""Small office files, books and mail, and what Strut reads in them."""

from email.message import EmailMessage
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from strut.index.ingest.parse import read_documents

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(name, data):
    problems = []
    return list(read_documents(name, data if isinstance(data, bytes) else data.encode(), problems)), problems


def cited(name, data):
    """Each block that an answer could cite, with its text."""
    documents, _ = read(name, data)
    blocks = ((document.text[block.start : block.end], block) for document in documents for block in document.blocks)
    return {text: block for text, block in blocks if block.kind != "label"}


def texts(name, data):
    return list(cited(name, data))


def saved(document):
    document.save(output := BytesIO())
    return output.getvalue()


def zipped(parts):
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return packed.getvalue()


def word_parts(body, **parts):
    """XML is written without prefixes. Each other part is named by its kind, such as `styles`."""
    links = "".join(f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{kind}.xml"/>' for kind in parts)
    return {
        "word/document.xml": f'<document xmlns:r="{RELATIONSHIPS}"><body>{body}</body></document>',
        "word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>",
        **{f"word/{kind}.xml": f"<{kind}>{text}</{kind}>" for kind, text in parts.items()},
    }


def word(body, **parts):
    return zipped(word_parts(body, **parts))


def open_document(body, styles="", kind="text", **parts):
    content = f"<content><automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></content>"
    return zipped({"content.xml": content, **parts})


def book(pages, contents="", **parts):
    return zipped(book_parts(pages, contents, **parts))


def book_parts(pages, contents="", **parts):
    items = "".join(f'<item id="{name}" href="{name}" media-type="application/xhtml+xml"/>' for name in pages)
    items += '<item id="nav" href="nav.html" properties="nav"/><item id="css" href="a.css"/>'
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages)
    package = f"<metadata><title>Tides</title></metadata><manifest>{items}</manifest><spine>{spine}</spine>"
    return {
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": f"<package>{package}</package>",
        "b/nav.html": f"<nav>{contents}</nav>",
        "b/a.css": ".up { vertical-align: super }",
        **{f"b/{name}": text for name, text in pages.items()},
        **parts,
    }


def mail(text, attachments=None, html=None, **headers):
    message = EmailMessage()
    usual = {"From": "Ada Lee <ada@example.com>", "To": "bo@example.com", "Subject": "Boiler"}
    for name, value in (usual | {"Date": "Tue, 7 May 2024 09:30:00 +0200"} | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data in (attachments or {}).items():
        options = {} if isinstance(data, EmailMessage) else {"maintype": "application", "subtype": "octet-stream"}
        message.add_attachment(data, filename=name, **options)
    return message


def mailbox(*messages):
    return b"".join(b"From ada@example.com Tue May  7 09:30:00 2024\n%s\n" % bytes(message) for message in messages)
