"""A project of two files for each language with a server. The first defines `total`; the second calls it after an emoji."""

from typing import NamedTuple


class Project(NamedTuple):
    language: str
    home: tuple[str, str]
    user: tuple[str, str]
    mistake: tuple[str, str]
    """An edit of the second file that parses, and that only a server can fault."""
    build: dict[str, str] = {}

    @property
    def files(self):
        return dict([self.home, self.user]) | self.build


_PYTHON = Project(
    "python",
    ("prices.py", 'def total(count):\n    """Add them up."""\n    return count\n'),
    ("cart.py", 'import prices\n\n\ndef bill():\n    return ["🐘合計", prices.total(1)]\n'),
    ("(1)", "(missing)"),
)
PROJECTS = {
    "ty server": _PYTHON,
    # jedi reports nothing but syntax.
    "jedi-language-server": _PYTHON._replace(mistake=("(1)", "(1 1)")),
    "clangd": Project(
        "cpp",
        ("prices.h", "/* Add them up. */\nstatic inline int total(int count) { return count; }\n"),
        ("cart.c", '#include "prices.h"\nint bill(void) { return sizeof("🐘合計") + total(1); }\n'),
        ("(1)", "(missing)"),
    ),
    "gopls": Project(
        "go",
        ("prices.go", "package shop\n\n// Add them up.\nfunc total(count int) int { return count }\n"),
        ("cart.go", 'package shop\n\nfunc bill() int { return len("🐘合計") + total(1) }\n'),
        ("(1)", "(missing)"),
        {"go.mod": "module example.test/shop\n\ngo 1.20\n"},
    ),
    "rust-analyzer": Project(
        "rust",
        ("src/prices.rs", "/// Add them up.\npub fn total(count: usize) -> usize { count }\n"),
        ("src/lib.rs", 'mod prices;\npub fn bill() -> (&\'static str, usize) { ("🐘合計", prices::total(1)) }\n'),
        ("(1)", "(1, 2)"),
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
    "jdtls": Project(
        "java",
        (
            "src/Prices.java",
            "class Prices {\n    /** Add them up. */\n    static int total(int count) { return count; }\n}\n",
        ),
        ("src/Cart.java", 'class Cart {\n    String bill() { return "🐘合計" + Prices.total(1); }\n}\n'),
        ("(1)", "(missing)"),
    ),
    "kotlin-language-server": Project(
        "kotlin",
        ("prices.kt", "/** Add them up. */\nfun total(count: Int): Int = count\n"),
        ("cart.kt", 'fun bill(): String = "🐘合計" + total(1)\n'),
        ("(1)", "(missing)"),
    ),
    "dart": Project(
        "dart",
        ("lib/prices.dart", "/// Add them up.\nint total(int count) => count;\n"),
        ("lib/cart.dart", "import 'prices.dart';\n\nint bill() => '🐘合計'.length + total(1);\n"),
        ("(1)", "(missing)"),
        {"pubspec.yaml": "name: shop\nenvironment:\n  sdk: ^3.0.0\n"},
    ),
}


def place_of(file, word):
    """The path, line and column of the first `word(` in a file, given as its name and its text."""
    name, text = file
    before = text[: text.index(f"{word}(")]
    return name, before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
