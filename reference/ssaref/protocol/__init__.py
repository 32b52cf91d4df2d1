"""The adapter protocol: what the kit and a simulator say to each other."""
