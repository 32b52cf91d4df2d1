"""The cases in which the kit gives or learns the draws. See docs/replay.md."""
