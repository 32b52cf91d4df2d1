"""Facts about a model, and its formulas in other arithmetics."""
