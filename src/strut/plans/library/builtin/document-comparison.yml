name: document-comparison
description: Show where the named documents agree, differ or contradict each other.
dimensions: {verb: review, scope: global, strategy: compare}
required_bindings: [ids]
optional_bindings: [focus]
steps:
  - id: compare
    tool: compare
    args: {items: $ids, focus: $focus}
