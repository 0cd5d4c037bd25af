# Every target needs only Python 3.11 to 3.14, and sets up .venv by itself.
PYTHON ?= $(shell command -v python3.11 || command -v python3.12 || command -v python3.13 || command -v python3.14 || command -v python3)
BIN := .venv/bin
DIR ?= docs
Q ?= How do I get back a run that crashed?

.PHONY: demo quick test lint pytest pin

# The question travels in the environment, so that its quotes and dollars stay text.
unexport Q DIR
demo: export DEMO_QUESTION := $(value Q)
demo: export DEMO_FOLDER := $(value DIR)
demo: .venv/installed
	@$(BIN)/strut ask -- "$$DEMO_QUESTION" "$$DEMO_FOLDER"

# Side by side, since mypy uses one core. Both run to their end, whichever fails.
test: .venv/installed-dev
	$(MAKE) --no-print-directory --jobs 2 --keep-going lint pytest

# Three on two cores, since many tests wait for a server or a container.
pytest: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses 3 --dist worksteal

# These kill real processes, start servers and clusters, or need a model that a question does not.
SLOW := service/test_erasure service/test_recovery service/test_stress workers/test_cluster api/test_install \
	models/llm/test_conformance models/llm/test_endless_replies models/local/test_llama_cpp evolution/test_commands \
	evolution/test_engine domains/test_trading_books domains/test_live_trading domains/test_live_stops domains/test_ruby \
	answering/test_exact_answers base/secrets/test_runs cli/test_ask workspace/test_interleaving index/test_expansion \
	tools/test_mcp_client mcp_server/test_server code/lsp/test_real_servers tui/test_app models/encoders/test_embedders \
	web/test_page web/test_server acp/test_agent mcp_server/test_long_calls

quick: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal -k "not docker" -m "not slow" $(SLOW:%=--ignore tests/%.py)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

pin: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Strut needs Python 3.11 to 3.14: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed
