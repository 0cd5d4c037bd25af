name: ranking
description: List the first few documents by a date or a number.
dimensions: {verb: query, scope: global, strategy: ranking}
required_bindings: [order]
optional_bindings: [among, where, either, unless, mentions, criterion, show, top]
steps:
  - id: search
    tool: search
    args: {where: $among}
  - id: filter
    tool: filter
    args:
      items: $search.rows
      where: $where
      either: $either
      unless: $unless
      mentions: $mentions
      criterion: $criterion
      show: $show
  - id: rank
    tool: rank
    args: {items: $filter.items, criterion: $order, limit: $top}
