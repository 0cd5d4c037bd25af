name: usages
description: List every place where the code defines, calls or uses a name.
dimensions: {verb: query, scope: global, strategy: usages}
required_bindings: [name]
optional_bindings: [role, where]
steps:
  - id: usages
    tool: usages
    args: {name: $name, role: $role, where: $where}
