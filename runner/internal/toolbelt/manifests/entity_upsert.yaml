label: Update or create an entity
description: Updates the entity that has the same key, or creates one if there is none.
operation: write
destructive: false
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  key: {type: string, multiple: true, required: false, description: "The fields to find it by; left out, entity_id or the primary key."}
  entity_id: {type: string, label: Entity ID, required: false}
  bundle: {type: string, required: false}
  fields: {type: map, required: false, description: Field values by name.}
outputs:
  saved_entity: {type: entity}
  action: {type: string, choices: [created, updated, unchanged]}
