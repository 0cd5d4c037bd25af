name: by-field
version: 1
description: How many notes are there per field?
dimensions:
  verb: analyze
  scope: project
  strategy: breakdown
tags:
- saved
- notes
required_bindings:
- key
optional_bindings:
- among
- where
- either
- unless
- mentions
- criterion
- show
- keep
- top
default_bindings:
  reducer: count
  key: field
  _scope:
    corpora:
    - notes
steps:
- id: search
  tool: search
  args:
    where: $among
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
  args:
    items: $filter.items
    key: $key
- id: aggregate
  tool: aggregate
  args:
    groups: $groupby.groups
    reducer: $reducer
    keep: $keep
    top: $top
