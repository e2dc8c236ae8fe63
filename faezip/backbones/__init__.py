"""One adapter per frozen outside model, each at a pinned revision."""
