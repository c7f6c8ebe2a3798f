"""Images: rank-k pictures, the .eck codec, and the denoiser."""
