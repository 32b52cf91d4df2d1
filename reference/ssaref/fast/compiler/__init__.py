"""Turning a model into the tables and programs that the kernel reads."""
