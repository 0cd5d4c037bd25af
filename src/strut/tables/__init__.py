"""Typed tables, and the one path that queries on them take.

`listing` and `records` give tables, and `query` runs SQL on them, through `views`, `execution` and `misuse`.
`compiling` turns conditions and aggregates into SQL, and `model_queries` corrects what a model writes.
"""
