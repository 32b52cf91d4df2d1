"""Starting a simulator, exchanging messages with it, and stopping it."""
