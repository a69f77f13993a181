description: Gives a person a new token.
operation: write
destructive: false
inputs:
  person: {type: integer}
  token: {type: string, secret: true}
run: {source: db, sql: "update person set token = :token where id = :person"}
