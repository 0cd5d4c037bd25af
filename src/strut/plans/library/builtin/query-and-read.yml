name: query-and-read
description: Narrow a table's rows by SQL, have a model read those that are left, and finish the query on its verdicts.
dimensions: {verb: query, scope: global, strategy: sql}
required_bindings: [sql]
optional_bindings: [by_model, remarks]
steps:
  - id: narrow
    tool: narrow
    args: {query: $sql}
  - id: filter
    tool: filter
    args: {items: $narrow.rows, criterion: $narrow.criterion, source: llm}
  - id: compute
    tool: compute
    args: {query: $sql, kept: $filter.items, by_model: $by_model, remarks: $remarks}
