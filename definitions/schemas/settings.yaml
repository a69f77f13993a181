title: toolctl settings
type: [object, "null"]
additionalProperties: false
properties:
  store: {type: string, default: .toolctl/store.db, description: "Where the project's own entities are kept: a path, or postgres://.... May hold ${VAR}."}
  uid: {type: integer, minimum: 0, description: The account for calls that name none.}
  timeout: {$ref: "#/$defs/duration", description: The time limit for tools that set none.}
  lock_timeout: {$ref: "#/$defs/duration", description: "How long to wait for a lock in a source, or 0 for ever. Default: 5s in a preview, 30s in a run that writes."}
  scan_limit: {type: [string, integer], default: 1GiB, description: The largest table that is scanned to find the rows that a write changed.}
  handle_ttl: {$ref: "#/$defs/duration", default: 168h, description: How long a handle lasts.}
  history: {$ref: "#/$defs/history", description: "Record every run that modifies, so that it can be seen and undone."}
  policy: &policy
    type: [object, "null"]
    description: Limits on the writes that are made with no plan. An environment's keys are laid over the top-level ones.
    additionalProperties: false
    properties:
      max_rows: {anyOf: [{type: integer, minimum: 0}, {const: unlimited}], description: "The most rows that one run may change, cascades and triggers included."}
      require_undo: {type: boolean, description: Rolls back a write to a database that could not be undone.}
      require_reason: {type: boolean, description: Refuses a run that modifies and has no --reason.}
  mcp:
    type: object
    description: What agents are offered.
    additionalProperties: false
    properties:
      tools: {$ref: "#/$defs/texts", description: "Tool IDs, in which a trailing * matches any ending. Default: the tools that do not modify."}
      approve: {enum: [none, destructive, modifying], default: destructive, description: The calls that a person must approve first. A protected environment implies modifying.}
      max_result: {type: [string, integer], default: 64MiB, description: "The largest result of a tool that does not modify, such as 100KiB."}
  sources: {$ref: "#/$defs/sources", description: "Places that hold entities, by name. Their values may hold ${VAR} and ${VAR:-default}."}
  env: {$ref: "#/$defs/variables", description: "Variables for ${VAR}, requires and programs. The real environment wins over these."}
  env_files: {$ref: "#/$defs/texts", description: "Dotenv files, from the root. One that is missing is skipped."}
  environment: {type: string, description: The environment to use when none is chosen.}
  environments:
    type: [object, "null"]
    description: "Changes to these settings, by name. Choose one with --env, TOOLCTL_ENV or @name."
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      properties:
        sources: {$ref: "#/$defs/sources", description: Each replaces the source of that name.}
        store: {type: string, description: The store in this environment.}
        timeout: {$ref: "#/$defs/duration", description: The time limit in this environment.}
        lock_timeout: {$ref: "#/$defs/duration", description: How long to wait for a lock in this environment.}
        scan_limit: {type: [string, integer], description: The largest table that is scanned in this environment.}
        history: {$ref: "#/$defs/history", description: "Whether, and how long, runs are recorded in this environment."}
        policy: *policy
        env: {$ref: "#/$defs/variables", description: Variables that win over all others.}
        env_files: {$ref: "#/$defs/texts", description: "Dotenv files, which win over the real environment."}
        protected: {type: boolean, description: Whether every tool that modifies needs confirmation.}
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
