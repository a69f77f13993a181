# A shell cannot pass an entity, so toolctl gives this tool a twin that takes an ID:
#   toolctl run word_count_by_id node_id=1
description: Counts the words in a node's title and body.
operation: read
inputs:
  node: {type: "entity:node"}
outputs:
  words: {type: integer}
run:
  script: printf '%s\n' "$TEXT" | wc -w
  env: {TEXT: "{{inputs.node.fields.title}} {{inputs.node.fields.body}}"}
  stdout: words
message: "Counted the words of {{inputs.node.label}}."
# Tests run through the twin, so they give an ID too.
tests:
  - name: refuses a node that does not exist
    inputs: {node_id: "0"}
    expect: {error_type: invalid_input, violations: [{path: node_id}]}
