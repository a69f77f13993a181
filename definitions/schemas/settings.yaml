title: toolctl settings
type: [object, "null"]
additionalProperties: false
properties:
  store: {type: string, default: .toolctl/store.db, description: "Where the project's own entities are kept: a path, or postgres://.... May hold ${VAR}."}
  uid: {type: integer, minimum: 0, description: The account for calls that name none.}
  timeout: {$ref: "#/$defs/duration", description: The time limit for tools that set none.}
  handle_ttl: {$ref: "#/$defs/duration", default: 168h, description: How long a handle lasts.}
  mcp:
    type: object
    description: What agents are offered.
    additionalProperties: false
    properties:
      tools: {$ref: "#/$defs/texts", description: "Tool IDs, in which a trailing * matches any ending. Default: the tools that do not modify."}
  sources:
    type: [object, "null"]
    description: "Places that hold entities, by name. Their values may hold ${VAR}."
    additionalProperties:
      type: object
      required: [url]
      additionalProperties: false
      properties:
        url: {type: string, description: "sqlite:<path>, postgres://..., mysql://..., or the https://.../jsonapi of a Drupal site."}
        username: {$ref: "#/$defs/text", description: "The account on a database server or a Drupal site, in place of one in the URL."}
        password: {$ref: "#/$defs/text", description: "That account's password. Write it as ${VAR}; nothing in it needs escaping."}
        token: {$ref: "#/$defs/text", description: "For a Drupal site: a bearer token, in place of a username and password."}
  roles:
    type: [object, "null"]
    description: Each role's permissions, in which a trailing * matches any ending. The role anonymous is for uid 0.
    additionalProperties: {$ref: "#/$defs/texts"}
  users:
    type: [array, "null"]
    description: The accounts. uid 1 holds every permission.
    items:
      type: object
      required: [uid]
      additionalProperties: false
      properties:
        uid: {type: integer, minimum: 1, description: The number for --uid.}
        name: {$ref: "#/$defs/text", description: The name for --user.}
        roles: {$ref: "#/$defs/texts", description: The roles whose permissions the user holds.}
        blocked: {type: boolean, description: Refuses every call by this user.}
