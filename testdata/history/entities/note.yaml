label_field: title
fields:
  title: {type: string}
