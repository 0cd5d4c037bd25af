name: summary
description: Say what the named documents are about, from their openings, or with more effort from all of them.
dimensions: {verb: research, scope: global, strategy: summary}
required_bindings: [ids]
optional_bindings: [task, characters]
steps:
  - id: openings
    tool: store_get_many
    args: {ids: $ids, max_chars_per_doc: $characters}
  - id: summarize
    tool: summarize
    args: {content: $openings.rows, task: $task}
