"""The recipes of ZIP's bundled models and of its editors."""
