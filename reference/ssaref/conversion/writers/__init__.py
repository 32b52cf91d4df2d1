"""Writing a scheme whose reactions are channels."""
