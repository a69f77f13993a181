label: Count and total entities
description: Counts the entities that match, in groups, with sums, averages, minimums and maximums.
operation: read
inputs:
  entity_type_id: {type: string, label: Entity type, description: "The ID of an entity type. See tool_belt:entity_type_list."}
  bundle: {type: string, required: false}
  filter: {type: map, required: false, description: Field names and the values that they must equal.}
  where: {type: map, required: false, description: "Field names and their conditions, such as {total: {gte: 10}}."}
  by: {type: string, multiple: true, required: false, label: Group by}
  sum: {type: string, multiple: true, required: false}
  avg: {type: string, multiple: true, required: false, label: Average}
  min: {type: string, multiple: true, required: false, label: Minimum}
  max: {type: string, multiple: true, required: false, label: Maximum}
outputs:
  results: {type: map, multiple: true, description: "For each group its fields, count, and keys such as sum_total."}
