label: Undo your change
description: Takes back one of your own runs. See tool_belt:history_list.
operation: write
destructive: true
inputs:
  run: {type: string, description: Its ID.}
