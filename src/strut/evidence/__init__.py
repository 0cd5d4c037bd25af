"""The rows that operators pass on, and the work that operators share.

`backends` chooses the implementations of `selection`, `extraction`, `generation` and `verification`.
"""
