"""The explain stage: from symptoms to findings. Nothing here can change a verdict."""
