"""The trusted core: the procedures, and all that they use. It does no input or output."""
