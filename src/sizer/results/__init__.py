"""What the engine gives. Each type is exactly its JSON: the fields are public."""
