label_field: name
fields:
  name: {type: string, length: {min: 1}}
  email: {type: email}
