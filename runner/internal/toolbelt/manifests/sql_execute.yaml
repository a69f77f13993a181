label: Write with SQL
description: Runs SQL statements that write, in one transaction.
operation: write
destructive: true
inputs:
  sql: {type: text, label: SQL}
  source: {type: string, required: false, description: Needed only if there are several databases.}
  params: {type: map, label: Parameters, required: false, description: The value for each :name in the SQL.}
  expect: {type: integer, range: {min: 0}, required: false, description: Fails unless so many rows are affected.}
outputs:
  affected: {type: integer, description: How many rows the statements matched in all.}
  rows: {type: map, multiple: true, description: Those of the last statement that has a result.}
