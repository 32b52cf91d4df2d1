"""The plan stage: what to ask of a simulator."""
