"""The conformance kit, which decides whether a simulator is correct. Start at check.py."""
