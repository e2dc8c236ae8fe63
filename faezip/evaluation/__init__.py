"""The judge, the measurements and the report behind `faezip evaluate`."""
