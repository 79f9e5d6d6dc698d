"""What the GPU kernels of both APIs share."""
