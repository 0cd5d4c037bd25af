"""search_docs and get_doc, over the docsets on this machine."""

from dataclasses import replace

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import only_if
from strut.docsets import Doc, DocHit, Docs
from strut.journal import CallContext
from strut.tool_gateway import LOOKING, Tool
from strut.tool_gateway.tool import In, Out

HITS = Entry("tools.docs_listed", 5)
CHARACTERS = Entry("tools.characters_in_a_doc", 4000)


class DocsTool(Tool[In, Out]):
    contract = LOOKING

    def __init__(self, docs: Docs) -> None:
        self.docs = docs


class DocsQuery(Data):
    query: str
    docset: str = ""


class DocHits(Data):
    hits: list[DocHit]


class SearchDocs(DocsTool[DocsQuery, DocHits]):
    name = "search_docs"
    description = Entry(
        "search_docs.description", "Search the documentation of libraries and languages, by name or in words."
    )
    offered = ("query",)

    async def run(self, arguments: DocsQuery, context: CallContext) -> DocHits:
        docsets, limit = only_if(arguments.docset, arguments.docset), context.harness[HITS]
        hits = await context.blocking(lambda report: self.docs.search(arguments.query, docsets=docsets, limit=limit))
        return DocHits(hits=list(hits))

    def render(self, output: DocHits) -> str:
        lines = (f"{hit.name} ({hit.docset}/{hit.path}): {hit.text}" for hit in output.hits)
        return "\n".join(lines) or "[Nothing was found.]"


class DocRequest(Data):
    entry: str
    docset: str = ""
    part: int = Field(1, ge=1)


class DocPart(Data):
    doc: Doc
    part: int
    parts: int


class GetDoc(DocsTool[DocRequest, DocPart]):
    name = "get_doc"
    description = Entry("get_doc.description", "Read an entry of that documentation, by its name or path.")
    offered = ("entry", "part")
    aliases = {"name": "entry", "path": "entry"}

    async def run(self, arguments: DocRequest, context: CallContext) -> DocPart:
        docsets = only_if(arguments.docset, arguments.docset)
        doc = await context.blocking(lambda report: self.docs.show(arguments.entry, docsets=docsets))
        parts = _split(doc.text, context.harness[CHARACTERS])
        if arguments.part > len(parts):
            raise InputError(f"{doc.name} has only {len(parts)} parts.")
        return DocPart(doc=replace(doc, text=parts[arguments.part - 1]), part=arguments.part, parts=len(parts))

    def render(self, output: DocPart) -> str:
        return "\n".join([output.doc.text, *only_if(output.parts > 1, f"[Part {output.part} of {output.parts}.]")])


def _split(markdown: str, size: int) -> list[str]:
    """Split between paragraphs, and inside a code block only if the block itself is too long."""
    parts, is_in_code = [""], False
    for paragraph in markdown.split("\n\n"):
        if parts[-1] and len(parts[-1]) + len(paragraph) > size * (1 + is_in_code):
            parts.append("")
        parts[-1] += f"\n\n{paragraph}" if parts[-1] else paragraph
        is_in_code ^= paragraph.count("```") % 2 == 1
    return parts
