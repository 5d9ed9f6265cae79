models:
  - name: orders
   description: indented too little
