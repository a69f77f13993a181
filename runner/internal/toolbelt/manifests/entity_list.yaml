label: List entities
description: Lists entities of one type with their field values, filtered, sorted and a page at a time.
operation: read
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  bundle: {type: string, required: false, description: Lists only this bundle.}
  filter: {type: map, required: false, description: Field names and the values that they must equal.}
  where:
    type: map
    required: false
    description: >-
      Field names and their conditions, all of which must hold: eq, ne, lt, lte, gt, gte, in (a list),
      contains, starts_with (both in any letter case) and is_null (true or false).
    examples: [{total: {gte: 10}, country: {in: [Brazil, Chile]}}]
  fields: {type: string, multiple: true, required: false, description: "The fields to show; left out, all of them."}
  sort_field: {type: string, required: false, description: "The field to sort by; left out, the ID."}
  sort_order: {type: string, choices: [DESC, ASC], default: DESC}
  amount: {type: integer, range: {min: 0}, default: 10, description: "How many to list; 0 lists all."}
  offset: {type: integer, range: {min: 0}, default: 0, description: How many to skip.}
  count: {type: boolean, default: false, description: Also counts all that match.}
outputs:
  results: {type: map, multiple: true, description: "Each entity's fields, and _metadata: {id, type, bundle, label, uuid}."}
  next_offset: {type: integer, required: false, description: "The offset of the next page, if there is one."}
  total: {type: integer, required: false, description: "With count, how many match, whatever the page."}
