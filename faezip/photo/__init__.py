"""Open a photo, frame a part of it, and put an edit back."""
