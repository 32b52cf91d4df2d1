"""Tables of events, samples and draws."""
