"""Edit one attribute of a photo with a diffusion model."""
