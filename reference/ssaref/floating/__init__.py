"""A model's formulas at many states at once, in binary64 with a known error."""
