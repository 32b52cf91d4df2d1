"""The explain stage: turning symptoms into findings. Nothing here can change a verdict."""
