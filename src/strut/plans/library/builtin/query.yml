name: query
description: Answer by one SQL query on the tables in files, the documents' fields and their links.
dimensions: {verb: query, scope: global, strategy: sql}
required_bindings: [sql]
optional_bindings: [by_model, remarks]
steps:
  - id: compute
    tool: compute
    args: {query: $sql, by_model: $by_model, remarks: $remarks}
