title: toolctl entity type
type: [object, "null"]
additionalProperties: false
properties:
  label: {$ref: "#/$defs/text", description: A name for people.}
  description: {$ref: "#/$defs/text", description: What the entities are.}
  label_field: {type: string, description: "The field that labels an entity. Default: its ID."}
  lookup: {$ref: "#/$defs/texts", description: "The fields by which <field>:<value> finds an entity, wherever an ID is taken."}
  fields: {$ref: "#/$defs/values", description: "For a type in the store: the fields of every bundle."}
  bundles:
    type: object
    description: "For a type in the store: its kinds, each with more fields."
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      properties:
        label: {$ref: "#/$defs/text", description: A name for people.}
        fields: {$ref: "#/$defs/values", description: The fields that this bundle adds.}
  source: {type: string, description: One of the sources in toolctl.yaml.}
  table: {type: string, description: The table or view whose rows are the entities.}
  id_field: {$ref: "#/$defs/texts", description: "The column that is the ID, or a list of the columns that make it up. Default: the primary key."}
  resource: {type: string, description: "On a Drupal site, the entity type. Default: this type's name."}
  text_format: {type: string, description: "On a Drupal site, the format for formatted text that is given without one, such as basic_html."}
  files: {type: string, description: "For config entities: their files, with one * where the ID is."}
  hidden: {$ref: "#/$defs/texts", description: Fields to treat as if they did not exist.}
  writable: {type: boolean, default: false, description: "Whether tools may create, update and delete at the source."}
