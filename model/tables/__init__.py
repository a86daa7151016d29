"""What is derived from a shape: each table is built once, when a query first needs it."""
