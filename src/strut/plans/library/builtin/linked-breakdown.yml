name: linked-breakdown
description: Break the documents that links lead to down by an aspect.
dimensions: {verb: analyze, scope: global, strategy: dependencies}
required_bindings: [seeds, key]
optional_bindings: [link_type, direction, depth, reached_from, where, either, unless, mentions, criterion, show, keep, top]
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
  - id: groupby
    tool: groupby
    args: {items: $filter.items, key: $key}
  - id: aggregate
    tool: aggregate
    args: {groups: $groupby.groups, reducer: $reducer, keep: $keep, top: $top}
