"""Evaluate Strut on the user's own cases, and change its harness only when the evidence says so.

A `suite` has `cases`, with their `materials`. Each is put through a `trial` and its `graders`, by the `runner`, and
`evaluation` reports on them with `statistics`. The `engine` searches with `mutations`, and `records` keeps what it tried.
`saving` makes a case of a past run. All of it drives Strut through the public API alone.
"""
