name: winner
description: For each group, such as a dataset, find the method with the best result on each metric.
dimensions: {verb: analyze, scope: global, strategy: winner}
required_bindings: [query, template, key]
optional_bindings: [where, complete]
default_bindings: {reducer: best-by value, documents: 30}
steps:
  - id: search
    tool: search
    args: {query: $query, where: $where, limit: $documents, tables: true}
  - id: extract
    tool: extract
    args: {inputs: $search.rows, template: $template}
  - id: filter
    tool: filter
    args: {items: $extract.extractions, where: $complete}
  - id: groupby
    tool: groupby
    args: {items: $filter.items, key: $key}
  - id: aggregate
    tool: aggregate
    args: {groups: $groupby.groups, reducer: $reducer}
