"""A client of the Language Server Protocol.

`known_servers` lists the servers, `launch` starts one, `rpc` carries its messages, `session` keeps it in sync with the
files, and `pool` shares the sessions. `line_index` and `workspace_edits` convert a server's positions and edits.
"""
