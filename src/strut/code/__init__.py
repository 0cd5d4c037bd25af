"""What is where in a workspace's code.

`Code` answers from a language server where there is one (`by_server`), and else from the syntax alone (`by_syntax`).
A `spot` is the place that is asked about. `outlines` keeps each file's symbols, and `ranking` makes the map of them.
"""
