name: lookup
description: Find the sentences that answer a question, and answer from them.
dimensions: {verb: lookup, scope: global, strategy: evidence}
required_bindings: [query, focus, criterion, task]
optional_bindings: [question, where, prefer, topics, names, documents, passages, excerpts, enough, findings, summarized]
default_bindings: {sentences: 3}
steps:
  - id: search
    tool: search
    args:
      query: $query
      topic: $topics
      prefer: $prefer
      where: $where
      documents: $documents
      limit: $passages
      watch_for: $names
  - id: extract
    tool: extract
    args: {inputs: $search.rows, question: $question, focus: $focus, query: $query, read: $excerpts, enough: $enough}
  - id: rank
    tool: rank
    args: {items: $extract.extractions, criterion: $criterion, limit: $findings, varied: true, settled: true}
  - id: summarize
    tool: summarize
    args: {content: $rank.ranked, task: $task, names: $names, sentences: $sentences, limit: $summarized}
