"""The parts of the judge of event logs."""
