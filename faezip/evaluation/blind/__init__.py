"""The blind review: edits shuffled with real photos, for someone who sees only the pictures."""
