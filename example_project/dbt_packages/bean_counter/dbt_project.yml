name: bean_counter
version: "1.0.0"
