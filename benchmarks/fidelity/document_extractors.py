"""The references and peers for documents. Each imports its library itself, since only the peers' environment has it."""

import re
import subprocess
import tempfile
from contextlib import suppress
from email import message_from_bytes, policy
from pathlib import Path
from zipfile import ZipFile

_PARTS = re.compile(
    r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml|ppt/(?:slides|notesSlides|comments)/[^/]+\.xml"
    r"|\w+/(?:charts/chart|diagrams/data)\d*\.xml|content\.xml"
)
_PANDOC_MEMORY = ["+RTS", "-M2g", "-RTS"]
_PANDOC_FORMATS = {".md": "gfm", ".tex": "latex", ".asciidoc": "asciidoc"}


def stored_text(file: Path) -> str:
    """Every paragraph in the file's XML, wherever it is. A reader must have all of this."""
    from lxml import etree

    paragraphs = []
    with ZipFile(file) as archive:
        for name in filter(_PARTS.fullmatch, archive.namelist()):
            root = etree.fromstring(archive.read(name))
            for element in root.iter("{*}p", "{*}h", "{*}tab", "{*}br", "{*}line-break", "{*}s", "{*}v", "{*}note"):
                element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
            if name == "content.xml":
                etree.strip_elements(root, "{*}tracked-changes")
                paragraphs += ["".join(element.itertext()) for element in root.iter("{*}p", "{*}h")]
                continue
            paragraphs += ["".join(map(_run_text, element.iter())) for element in root.iter("{*}p")]
            paragraphs += [element.text or "" for element in root.iter("{*}v", "{*}text")]
    return "\n".join(paragraphs)


def _run_text(element: object) -> str:
    """Raised and lowered text, and the pieces of an equation, are set apart."""
    tag = str(element.tag).rpartition("}")[2]
    if tag != "t":
        return " " if tag in {"tab", "br", "p"} else ""
    run = element.getparent()
    is_shifted = run.xpath("*/*[local-name()='vertAlign'][@*!='baseline'] | *[@baseline!=0]")
    return f" {element.text} " if is_shifted or "/math}" in element.tag else element.text or ""


def stored_and_shown_text(file: Path) -> str:
    """A reader may also have what these two add, such as automatic numbers and pictures' descriptions."""
    texts = [stored_text(file)]
    with ZipFile(file) as archive:
        for name in filter(_PARTS.fullmatch, archive.namelist()):
            texts += re.findall(r'\b(?:descr|author)="([^"]*)"', archive.read(name).decode())
    for extract in (pandoc, expected_text):
        with suppress(OSError, subprocess.CalledProcessError):
            texts.append(extract(file))
    return "\n".join(texts)


def pandoc(file: Path) -> str:
    """From another folder, so that it follows no reference to another file. It would parse slides as Markdown."""
    if file.suffix in {".pptx", ".odp"}:
        return ""
    source = ["--from", _PANDOC_FORMATS[file.suffix]] if file.suffix in _PANDOC_FORMATS else []
    command = ["pandoc", *_PANDOC_MEMORY, "--sandbox", "--quiet", "--to", "plain", "--wrap", "none", *source, file]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output(command, text=True, cwd=folder, stderr=subprocess.DEVNULL)


def asciidoctor(file: Path) -> str:
    page = subprocess.check_output(["asciidoctor", "--quiet", "--no-header-footer", "-a", "showtitle", "-o", "-", file])
    return subprocess.check_output(["pandoc", "--from", "html", "--to", "plain", "--wrap", "none"], input=page).decode()


def expected_text(file: Path) -> str:
    """What docling's own tests expect."""
    return (file.parent.parent / "groundtruth" / f"{file.name}.md").read_text()


def source_text(file: Path) -> str:
    return file.read_text(errors="replace")


def latex_source(file: Path) -> str:
    """Without comments and environments' names. Alone it would ask for macros' names, so it needs pandoc beside it."""
    text = re.sub(r"(?<!\\)%.*|\\(?:begin|end)\{[^{}]*\}", " ", source_text(file)).replace("\\", " ")
    return text if pandoc(file).strip() else ""


def visible_text(file: Path) -> str:
    return _visible(file.read_bytes())


def _visible(html: bytes | str) -> str:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "lxml")
    for element in page.select("script, style, noscript, nav, [role=navigation], [hidden], [style*='display:none']"):
        element.decompose()
    for element in page.select("p, div, li, dt, dd, td, th, br, sup, sub, h1, h2, h3, h4, h5, h6, button, option"):
        element.insert_before(" ")
        element.append(" ")
    return " ".join([page.get_text(), *(element.get("alt", "") for element in page.select("img"))])


def mail_text(file: Path) -> str:
    if file.suffix == ".msg":
        import extract_msg

        saved = extract_msg.Message(file)
        headers = {"from": saved.sender, "to": saved.to, "date": saved.date, "subject": saved.subject}
        texts = [saved.body, *(f"{part.name} {part.data.decode(errors='ignore')}" for part in saved.attachments)]
    else:
        message = message_from_bytes(file.read_bytes(), policy=policy.default)
        headers = {name: message[name] for name in ("from", "to", "subject")}
        headers["date"] = message["date"] and message["date"].datetime
        texts = [f"{part.get_filename('')} {part.get_content()}" for part in message.walk() if not part.is_multipart()]
    return "\n".join([*(f"{name} {value}" for name, value in headers.items() if value), *texts])


def shown_mail(file: Path) -> str:
    """What a mail program shows: the headers, the HTML version if there is one, and attachments that are text."""
    if file.suffix == ".msg":
        return mail_text(file)
    message = message_from_bytes(file.read_bytes(), policy=policy.default)
    texts = []
    for part in message.walk():
        texts += [f"{name} {part[name]}" for name in ("from", "to", "cc", "subject") if part[name]]
        texts += [f"date {part['date'].datetime:%Y-%m-%d %H:%M}"] if part["date"] and part["date"].datetime else []
        texts += [f"attachments {part.get_filename()}"] if part.get_filename() else []
    body = message.get_body(("html", "plain"))
    for part in message.walk():
        if part.get_content_maintype() == "text" and (part is body or part.is_attachment() or body is None):
            texts.append(_visible(part.get_content()) if part.get_content_subtype() == "html" else part.get_content())
    return "\n".join(texts)


def docling(file: Path) -> str:
    """With every layer, so that headers, comments and notes count."""
    from docling.document_converter import DocumentConverter
    from docling_core.types.doc import ContentLayer

    document = DocumentConverter().convert(file).document
    return document.export_to_markdown(
        included_content_layers=set(ContentLayer), escape_html=False, traverse_pictures=True
    )


def markitdown(file: Path) -> str:
    """It reads Word files with mammoth, and slides with python-pptx."""
    from markitdown import MarkItDown

    return MarkItDown().convert_local(file).markdown


def docx2python(file: Path) -> str:
    from docx2python import docx2python

    with docx2python(file) as document:
        return "\n".join([document.text, *(f"{comment[1]} {comment[3]}" for comment in document.comments)])
