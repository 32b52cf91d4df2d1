"""The judge stage: from a simulator's output to symptoms."""
