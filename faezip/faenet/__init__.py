"""FAE-Net: edit a garment's colour, sleeve, pattern or neckline."""
