name: overview
description: Write a briefing on a subject or on some documents, or a comparison of two or more sides.
dimensions: {verb: research, scope: global, strategy: overview}
required_bindings: [question]
optional_bindings: [query, sides, where, prefer, names, effort]
default_bindings: {shape: briefing}
steps:
  - id: research
    tool: research
    args:
      question: $question
      shape: $shape
      query: $query
      sides: $sides
      where: $where
      prefer: $prefer
      names: $names
      effort: $effort
