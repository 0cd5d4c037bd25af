name: survey
description: Gather the trade-offs, risks, benefits or lessons on a topic, rank them, and say what they share.
dimensions: {verb: analyze, scope: global, strategy: survey}
required_bindings: [query, focus, criterion, task]
optional_bindings: [where, prefer, topics, names, documents, passages, excerpts, enough, findings, summarized, about, in_scope]
default_bindings: {sentences: 1}
steps:
  - id: search
    tool: search
    args:
      query: $query
      topic: $topics
      prefer: $prefer
      others: false
      where: $where
      documents: $documents
      limit: $passages
      watch_for: $names
  - id: extract
    tool: extract
    args:
      inputs: $search.rows
      focus: $focus
      query: $query
      about: $about
      in_scope: $in_scope
      read: $excerpts
      enough: $enough
  - id: rank
    tool: rank
    args: {items: $extract.extractions, criterion: $criterion, limit: $findings, varied: true}
  - id: summarize
    tool: summarize
    args: {content: $rank.ranked, task: $task, names: $names, sentences: $sentences, limit: $summarized}
