"""Run RSpec, Minitest and RuboCop in the sandbox. `tools` runs them, and `reports` parses their output."""

from typing import Any

from strut.plugin import Command, Plugin


def _has_failed(output: dict[str, Any]) -> bool:
    return not output["passed"]


_OPTIONS = {"timeout": "In seconds. Default: 600."}

PLUGIN = Plugin(
    summary="Run RSpec, Minitest or RuboCop in the sandbox, and list the failures.",
    tools="strut.domains.ruby.tools:tools",
    examples=("run the specs", "make the failing spec or minitest pass", "fix the rubocop offences"),
    applies=lambda workspace, settings: any(
        (workspace / name).exists() for name in ("Gemfile", ".rspec", ".rubocop.yml", "Rakefile")
    ),
    commands=(
        Command(
            "rspec",
            "Run the specs, or some of them.\n\nExample: strut ruby rspec spec/cart_spec.rb:12",
            ["paths..."],
            _OPTIONS,
            has_failed=_has_failed,
        ),
        Command(
            "minitest",
            "Run the tests, or some files of them.\n\nExample: strut ruby minitest test/cart_test.rb",
            ["paths..."],
            _OPTIONS,
            has_failed=_has_failed,
        ),
        Command(
            "rubocop",
            "Check the style.\n\nExample: strut ruby rubocop lib --fix",
            ["paths..."],
            _OPTIONS | {"fix!": "Make the safe corrections."},
            has_failed=_has_failed,
        ),
    ),
)
