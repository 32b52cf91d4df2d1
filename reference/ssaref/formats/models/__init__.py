"""Model files: reading and writing. A new format plugs into the table in loading.py."""
