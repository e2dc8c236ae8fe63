"""ZIP: edit an attribute named in text, through a shift Δh of a frozen generator's middle layer."""
