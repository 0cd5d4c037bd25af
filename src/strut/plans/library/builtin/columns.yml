name: columns
description: Say why a question about tables gets no figure, and show their columns.
dimensions: {verb: query, scope: global, strategy: columns}
required_bindings: [tables, reason]
steps:
  - id: columns
    tool: show_columns
    args: {tables: $tables, reason: $reason}
