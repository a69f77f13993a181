label: Update many entities
description: Gives every entity that matches the same field values, all or none.
operation: write
destructive: true
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  bundle: {type: string, required: false}
  filter: {type: map, required: false, description: Field names and the values that they must equal.}
  where: {type: map, required: false, description: "Field names and their conditions, such as {total: {gte: 10}}."}
  all: {type: boolean, required: false, description: "Takes every entity, in place of a condition."}
  fields: {type: map, description: Field values by name.}
  expect: {type: integer, range: {min: 0}, required: false, description: Fails unless so many match.}
outputs:
  matched: {type: integer}
  changed: {type: integer}
