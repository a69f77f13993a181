label: Describe fields
description: Describes the fields of an entity type or bundle, each with the JSON Schema of its value.
operation: explain
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  bundle: {type: string, required: false, description: "Left out, only the fields that every bundle has are described."}
outputs:
  field_definitions: {type: map, description: "Field name to {type, label, required, value_schema}, and for a foreign key, references: the type that it holds an ID of."}
  referenced_by: {type: map, multiple: true, required: false, description: "The foreign keys that lead to it, each as {entity_type, fields}."}
