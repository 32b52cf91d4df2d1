"""The conformance kit: cases, judges and verdicts."""
