"""The cases of the replay and witness modes, in which the kit knows the draws."""
