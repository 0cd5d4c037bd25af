name: lookup
description: Answer a question from the whole passages that match it, and search again for what is missing.
dimensions: {verb: lookup, scope: global, strategy: evidence}
required_bindings: [question]
optional_bindings: [shape, query, where, prefer, names, effort]
steps:
  - id: research
    tool: research
    args: {question: $question, shape: $shape, query: $query, where: $where, prefer: $prefer, names: $names, effort: $effort}
