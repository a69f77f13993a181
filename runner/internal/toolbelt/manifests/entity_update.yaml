label: Update an entity
description: Changes the fields given, and no others, in one atomic write. Null clears an optional field.
operation: write
destructive: false
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  entity_id: {type: string, label: Entity ID, description: "The ID, or <field>:<value> for a field under the type's lookup."}
  fields: {type: map, required: false, description: "Field values by name. See tool_belt:entity_field_value_definitions."}
  base_fields: {type: map, required: false, description: "More field values; `fields` wins."}
outputs:
  updated_entity: {type: entity}
