"""What the judges need for a model with interventions, or with rates that change with the time."""
