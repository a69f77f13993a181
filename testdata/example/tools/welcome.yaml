description: Drafts a welcome message for a customer.
operation: transform
inputs:
  customer: {type: "entity:customer"}
outputs:
  draft: {type: text}
run:
  command: [printf, 'To: %s\nWelcome aboard, %s!\n', "{{inputs.customer.fields.email}}", "{{inputs.customer.label}}"]
  stdout: draft
message: "Drafted a welcome for {{inputs.customer.label}}."
