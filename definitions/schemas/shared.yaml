text: {type: [string, number, boolean]}
texts:
  type: [array, string, "null"]
  items: {$ref: "#/$defs/text"}
duration:
  type: [string, integer]
  pattern: ^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$
  examples: [30s, 5m]
history:
  type: [boolean, object, "null"]
  additionalProperties: false
  properties:
    keep: {type: string, pattern: "^([0-9.]+d|([0-9.]+(ns|us|µs|ms|s|m|h))+)$", examples: [90d], description: How long a run is kept. A day is 24 hours.}
values:
  type: [object, "null"]
  propertyNames: {pattern: "^[A-Za-z_][A-Za-z0-9_]*$"}
  additionalProperties: {$ref: "#/$defs/value"}
value:
  type: object
  required: [type]
  additionalProperties: false
  properties:
    type:
      description: The value's type. Write entity:<type> for an entity of one type.
      anyOf:
        - enum: [string, text, path, integer, float, decimal, boolean, email, uri, date, datetime, list, map, any, entity]
        - {type: string, pattern: "^entity:[a-z][a-z0-9_-]*$"}
    label: {$ref: "#/$defs/text", description: "A name for people. Default: the name, in words."}
    description: {$ref: "#/$defs/text", description: What the value is for.}
    examples: {type: array, description: Values to show. The first goes into the example command.}
    required: {type: boolean, default: true, description: "Rejects null and absence only: [], {}, 0 and false are values."}
    default: {description: "Taken when the value is absent, or null where null is not allowed."}
    locked: {type: boolean, description: "Inputs only: always the default, and an error to give."}
    secret: {type: boolean, description: "Inputs only: shown as *** wherever toolctl would print it."}
    items: {$ref: "#/$defs/value", description: "The items of a list. Default: any value but null."}
    properties:
      type: object
      description: The members of a map. Without this the map is free-form.
      additionalProperties: {$ref: "#/$defs/value"}
    multiple: {type: boolean, description: "A list of this type. count and default are the list's; other constraints are each item's."}
    bundles: {$ref: "#/$defs/texts", description: The bundles that an entity may have.}
    count: {$ref: "#/$defs/bounds", description: How many items a list or members a map may have.}
    length: {$ref: "#/$defs/bounds", description: How many characters text may have.}
    range: {$ref: "#/$defs/bounds", description: The bounds of an integer or float.}
    choices: {type: array, minItems: 1, description: The values allowed.}
    pattern: {type: string, description: An RE2 expression that text must match.}
bounds:
  type: object
  additionalProperties: false
  properties:
    min: {type: number, description: The least allowed.}
    max: {type: number, description: The most allowed.}
sources:
  type: [object, "null"]
  additionalProperties:
    type: object
    required: [url]
    additionalProperties: false
    properties:
      url: {type: string, description: "sqlite:<path>, postgres://..., mysql://..., or the https://.../jsonapi of a Drupal site."}
      username: {$ref: "#/$defs/text", description: "The account on a database server or a Drupal site, in place of one in the URL."}
      password: {$ref: "#/$defs/text", description: "That account's password. Write it as ${VAR}; nothing in it needs escaping."}
      token: {$ref: "#/$defs/text", description: "For a Drupal site: a bearer token, in place of a username and password."}
      timezone: {type: string, description: "The time zone of the database's sessions, such as Europe/Berlin. Default: the database's own."}
variables:
  type: [object, "null"]
  additionalProperties: {$ref: "#/$defs/text"}
