# The entity type `node`, kept in the project's store. Make one with:
#   toolctl add node --bundle page title=Hello
label: Content
label_field: title
fields:
  title: {type: string, length: {min: 1, max: 255}}
  status: {type: boolean, default: true}
  body: {type: text, required: false}
bundles:
  article:
    fields:
      tags: {type: string, multiple: true, default: []}
  page: {}
