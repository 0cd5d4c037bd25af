"""Navigate and refactor the code in a workspace.

`navigator` answers from a language server (`lsp_backend`, on `lsp/`), or without one from the syntax
(`syntax_backend`, on `syntax/`). `symbol_cache` stores each file's symbols, and `repo_map` ranks them.
"""
