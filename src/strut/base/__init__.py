"""What every layer needs: errors, settings, budgets, the harness, safe text and safe storage.

Only `data` imports a heavy library, so every command can afford the rest.
"""
