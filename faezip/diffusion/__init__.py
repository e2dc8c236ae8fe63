"""What every diffusion method here shares: the schedule, DDIM, guidance and the autoencoder."""
