name: themes
description: Cluster the documents, or the passages on a subject, and say what each cluster is about.
dimensions: {verb: research, scope: global, strategy: themes}
optional_bindings: [query, where, passages]
steps:
  - id: search
    tool: search
    args: {query: $query, where: $where, limit: $passages}
  - id: groupby
    tool: groupby
    args: {items: $search.rows, key: theme}
  - id: aggregate
    tool: aggregate
    args:
      groups: $groupby.groups
      reducer: Say in one short sentence what they are all about.
      limit: 3
      sentences: 1
