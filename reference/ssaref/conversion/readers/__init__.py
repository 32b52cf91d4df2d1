"""Reading each format as a scheme. Each reader builds on the one that loads that format."""
