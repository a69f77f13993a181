label: Start an entity
description: Makes a new entity without saving it, to fill in and then save. See tool_belt:entity_save.
operation: transform
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  bundle: {type: string, required: false, description: Needed if the type has several.}
  fields: {type: map, required: false, description: "Field values by name. See tool_belt:entity_field_value_definitions."}
  base_fields: {type: map, required: false, description: "More field values; `fields` wins."}
outputs:
  created_entity: {type: entity}
