"""The parts of the judge of sampled states."""
