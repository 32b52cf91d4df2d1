"""Mutation testing of the trusted core and of the division of α."""
