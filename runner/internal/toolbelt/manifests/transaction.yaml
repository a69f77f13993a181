label: Make several calls as one
description: Makes several calls in one transaction, all or none, with one approval and one undo.
operation: write
destructive: true
inputs:
  calls:
    type: map
    multiple: true
    count: {min: 1, max: 1000}
    properties:
      tool: {type: string, description: The name that you would call it by.}
      inputs: {type: map, required: false}
outputs:
  results: {type: map, multiple: true, description: The outputs of each call.}
