name: history
description: Tell how a decision evolved, along the documents that replaced it and that cite it.
dimensions: {verb: research, scope: global, strategy: history}
required_bindings: [seeds]
optional_bindings: [where]
default_bindings: {question: "Say how this decision evolved."}
steps:
  - id: versions
    tool: traverse
    args: {seeds: $seeds, link_types: supersedes, depth: 100}
  - id: citing
    tool: traverse
    args: {seeds: $seeds, link_types: [cites, relates], direction: in}
  - id: filter
    tool: filter
    args: {items: [$versions.rows, $citing.rows], where: $where}
  - id: openings
    tool: store_get_many
    args: {ids: [$seeds, $filter.items], max_chars_per_doc: 600, limit_per_source: 8}
  - id: summarize
    tool: summarize
    args: {content: $openings.rows, task: $question}
