name: list
description: List every document that meets some conditions, with some of its aspects.
dimensions: {verb: query, scope: global, strategy: list}
optional_bindings: [among, where, either, unless, mentions, criterion, show]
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
