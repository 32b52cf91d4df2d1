"""The judge stage: finding the symptoms in a simulator's output."""
