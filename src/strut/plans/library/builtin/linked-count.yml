name: linked-count
description: Count the documents that links lead to.
dimensions: {verb: query, scope: global, strategy: dependencies}
required_bindings: [seeds]
optional_bindings: [link_type, direction, depth, reached_from, where, either, unless, mentions, criterion, show]
default_bindings: {reducer: count}
steps:
  - id: traverse
    tool: traverse
    args: {seeds: $seeds, link_types: $link_type, direction: $direction, depth: $depth, reached_from: $reached_from}
  - id: filter
    tool: filter
    args:
      items: $traverse.rows
      where: $where
      either: $either
      unless: $unless
      mentions: $mentions
      criterion: $criterion
      show: $show
  - id: aggregate
    tool: aggregate
    args: {groups: $filter.items, reducer: $reducer}
