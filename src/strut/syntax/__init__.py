"""Source code by its syntax, with tree-sitter: the `languages`, their `definitions`, and their `imports`."""
