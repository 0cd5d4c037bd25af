"""Evaluate Strut on the user's own cases, and change its harness only when the evidence supports it.

`eval/` scores a suite, and `search/` looks for a better harness. `records_db` stores the progress of both, and
`statistics` has the tests and intervals. All of it uses Strut through the public API only.
"""
