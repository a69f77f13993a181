label: List your changes
description: Lists your own recorded runs, newest first.
operation: read
inputs:
  limit: {type: integer, range: {min: 1}, default: 10}
outputs:
  runs: {type: map, multiple: true, description: "Each as {id, tool, started, status, changes, undoable}."}
