name: claim-check
description: Say whether the documents support or contradict a claim.
dimensions: {verb: review, scope: global, strategy: verify}
required_bindings: [claim]
optional_bindings: [where, prefer, documents]
steps:
  - id: search
    tool: search
    args: {query: $claim, prefer: $prefer, where: $where}
  - id: verify
    tool: verify
    args: {claim: $claim, evidence: $search.rows, read: $documents}
