name: evidence
description: Find the passages that bear on a question, pick their sentences, rank them, and say what they come to.
required_bindings: [query, focus, criterion, task]
default_bindings: {corpus: [], where: "", topics: [], names: [], about: [], in_scope: false}
steps:
  - id: search
    tool: search
    args:
      query: $query
      topic: $topics
      corpus: $corpus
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
    args: {items: $extract.extractions, criterion: $criterion, limit: $findings}
  - id: summarize
    tool: summarize
    args: {content: $rank.ranked, task: $task, names: $names, sentences: $sentences, limit: $summarized}
