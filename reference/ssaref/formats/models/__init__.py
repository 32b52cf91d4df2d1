"""Model files: reading and writing TOML and SBML."""
