label: Load an entity
description: Loads one entity by its type and ID, and shows its field values.
operation: read
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  entity_id: {type: string, label: Entity ID, description: "The ID, or <field>:<value> for a field under the type's lookup."}
  with: {type: string, multiple: true, required: false, description: "Types whose entities refer to it, or all."}
outputs:
  loaded_entity: {type: entity}
  field_values: {type: map}
  related: {type: map, required: false, description: "For each of those types {total, results}, with the first 20."}
