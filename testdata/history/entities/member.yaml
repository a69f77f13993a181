{source: club, table: member, label_field: name, hidden: [password], writable: true}
