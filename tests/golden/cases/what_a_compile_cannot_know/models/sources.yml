sources: [{name: raw, tables: [{name: orders}]}]
