"""The client capabilities that Strut announces to a language server."""

from typing import Any

SYMBOL_KINDS = (
    "file module namespace package class method property field constructor enum interface function variable constant "
    "string number boolean array object key null constant struct event operator type"
).split()

_KINDS = {"valueSet": list(range(1, len(SYMBOL_KINDS) + 1))}

CAPABILITIES: dict[str, Any] = {
    # Some servers count characters whatever they have agreed to, so that is what they are offered first.
    "general": {"positionEncodings": ["utf-32", "utf-16"]},
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
    "workspace": {
        "applyEdit": True,
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "executeCommand": {},
        "symbol": {"symbolKind": _KINDS},
    },
    "textDocument": {
        "synchronization": {"didSave": True},
        "definition": {"linkSupport": True},
        "references": {},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, "symbolKind": _KINDS},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
        "rename": {},
        "formatting": {},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor", "source"]}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
}
