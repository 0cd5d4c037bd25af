name: comparison
description: Compare two corpora, and give their shared axes, their divergences and a synthesis.
dimensions: {verb: analyze, scope: global, strategy: compare}
required_bindings: [a, b, query]
optional_bindings: [where, focus, axes]
default_bindings: {passages: 30}
steps:
  - id: first
    tool: search
    args: {query: $query, corpus: $a, where: $where, domain: prose, limit: $passages}
  - id: second
    tool: search
    args: {query: $query, corpus: $b, where: $where, domain: prose, limit: $passages}
  - id: compare
    tool: compare
    args: {items_a: $first.rows, label_a: $a, items_b: $second.rows, label_b: $b, focus: $focus, axes: $axes}
