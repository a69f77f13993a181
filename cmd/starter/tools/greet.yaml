# A tool's ID is its path under tools/. Run this one with:
#   toolctl run greet name=Ada
description: Greets someone by name.
operation: transform
inputs:
  name: {type: string, length: {min: 1}, examples: [Ada]}
  word: {type: string, choices: [Hello, Welcome], default: Hello}
outputs:
  greeting: {type: string}
run:
  command: [echo, "{{inputs.word}}, {{inputs.name}}!"]
  stdout: greeting
# Run these with: toolctl test
tests:
  - name: greets by name
    inputs: {name: Ada}
    expect: {outputs: {greeting: "Hello, Ada!"}}
  - name: needs a name
    expect: {error_type: invalid_input}
