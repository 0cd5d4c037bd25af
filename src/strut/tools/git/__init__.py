"""Let a command use git, although it can't write to the user's repository.

It works on a `snapshot`, a small repository that borrows the real one's objects and has harmless `settings`. Afterwards
`proposal` reads the snapshot's `state`, `checks` it and writes its `summary`, and `update_git` applies it on approval.
Only objects, refs and index entries cross over, and the host runs only the plumbing commands of `store`.
"""
