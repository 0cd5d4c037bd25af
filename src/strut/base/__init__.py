"""What every layer needs: errors, settings, budgets, the harness, trust, secrets, decoding, git and SQLite.

Only `data_model` (pydantic) and `yaml_loaders` import a heavy library, so any command can import the rest quickly.
"""
