label: Query with SQL
description: Runs one SQL statement that only reads, and gives its rows.
operation: read
inputs:
  sql: {type: text, label: SQL}
  source: {type: string, required: false, description: Needed only if there are several databases.}
  params: {type: map, label: Parameters, required: false, description: The value for each :name in the SQL.}
outputs:
  rows: {type: map, multiple: true}
