select {{ rate('vat', 2) }}
