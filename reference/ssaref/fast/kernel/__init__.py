"""The compiled code that takes the steps of many runs at once."""
