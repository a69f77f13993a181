{source: shop, table: item, label_field: name, writable: true}
