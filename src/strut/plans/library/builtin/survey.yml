name: survey
description: Gather the trade-offs, risks, benefits or lessons on a topic, fold them into themes, and say what they share.
dimensions: {verb: analyze, scope: global, strategy: survey}
required_bindings: [question]
optional_bindings: [query, topics, focus, about, where, prefer, names, effort]
default_bindings: {shape: survey}
steps:
  - id: research
    tool: research
    args:
      question: $question
      shape: $shape
      query: $query
      topics: $topics
      focus: $focus
      about: $about
      where: $where
      prefer: $prefer
      names: $names
      effort: $effort
