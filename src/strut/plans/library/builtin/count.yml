name: count
description: Count the documents that meet some conditions, or total, average or pick the top one by an aspect.
dimensions: {verb: query, scope: global, strategy: count}
optional_bindings: [among, where, either, unless, mentions, criterion, show, as_share]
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
  - id: aggregate
    tool: aggregate
    args: {groups: $filter.items, reducer: $reducer, out_of: $search.count, as_share: $as_share}
