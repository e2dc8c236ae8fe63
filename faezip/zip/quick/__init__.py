"""Quicker blocks for the paper's U-Net, diffusers' UNet2DModel."""
