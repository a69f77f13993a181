{source: db, table: person, label_field: name, hidden: [token], writable: true}
