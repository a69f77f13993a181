label: Find entities
description: Loads the entities whose field has a given value.
operation: read
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  property_name: {type: string, description: The name of a field.}
  property_value: {type: any, description: "The value to find; for a list field, one item will do."}
  bundle: {type: string, required: false, description: Looks only in this bundle.}
  limit: {type: integer, range: {min: 0}, default: 10, description: "How many to load; 0 loads all."}
outputs:
  entities: {type: entity, multiple: true}
