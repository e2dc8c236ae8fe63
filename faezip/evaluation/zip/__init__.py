"""What `faezip evaluate` measures of ZIP, on aligned faces."""
