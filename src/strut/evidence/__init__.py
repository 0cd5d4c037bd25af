"""The rows that operators pass on, and the work that operators share.

`backend_choice` chooses the implementations of `selection`, `extraction`, `generation` and `verification`.
"""
