"""A client of the Language Server Protocol.

`table` has a row for each language. `launch` starts a row's program where it may run, `rpc` carries the messages, a
`session` keeps one server in step with the files, and the `pool` shares the sessions. `positions` and `edits` turn what
a server says into places and changes.
"""
