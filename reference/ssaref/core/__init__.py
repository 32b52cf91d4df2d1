"""The trusted core: the two procedures, and all that they use. It does no input or output."""
