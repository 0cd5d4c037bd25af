"""The toolsets for navigating code, refactoring, and looking up documentation."""

from strut.agent.toolsets import Cue, Toolset
from strut.base.config.harness import Entry

NAVIGATION = Toolset(
    ("find_definition", "find_references", "hover", "list_symbols", "diagnostics", "find_code", "repo_map"),
    Entry(
        "domains.code",
        "definitions, callers, types and outlines\nfind all callers and usages of this function\n"
        "go to the definition of this symbol\nwhat type does this have\nlist the classes and methods in the module\n"
        "show the compiler's errors and warnings for the file\ngive me an overview of the repository's structure\n"
        "find every call that matches this pattern",
    ),
    floor=Entry("domains.code_floor", 0.75, within=(0.3, 0.99)),
)
REFACTORING = Toolset(
    ("rename_symbol", "code_actions", "apply_action", "format_file"),
    Entry(
        "domains.refactor",
        "renaming symbols, organizing imports and formatting\nrename this function everywhere it is used\n"
        "rename the class across the codebase\ngive the variable a better name in all files\n"
        "organize the imports\nreformat this source file",
    ),
    floor=Entry("domains.refactor_floor", 0.65, within=(0.3, 0.99)),
    cue=Cue(
        r"\brename (?!(?:the )?(?:file|folder|directory|module|package|branch|\S+\.\w{1,4}\s))",
        Entry("domains.refactor_hint", "Begin with the action rename_symbol, which changes every use at once."),
    ),
)
DOCS = Toolset(
    ("search_docs", "get_doc"),
    Entry(
        "domains.docs",
        "the documentation of libraries\nlook up this function in the framework's API reference\n"
        "how do I do this with the library\nwhat arguments does the standard library's method take\n"
        "use the framework's recommended way, as its manual describes",
    ),
)
