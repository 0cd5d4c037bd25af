name: breakdown
description: Count, total or average for each value of an aspect, or for each year.
dimensions: {verb: analyze, scope: global, strategy: breakdown}
required_bindings: [key]
optional_bindings: [among, where, either, unless, mentions, criterion, show, keep, top]
default_bindings: {reducer: count}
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
  - id: groupby
    tool: groupby
    args: {items: $filter.items, key: $key}
  - id: aggregate
    tool: aggregate
    args: {groups: $groupby.groups, reducer: $reducer, keep: $keep, top: $top}
