"""The adapter for an ordinary program, which reads a model file and writes a table."""
