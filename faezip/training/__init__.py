"""Training data and one recipe per model, on one loop."""
