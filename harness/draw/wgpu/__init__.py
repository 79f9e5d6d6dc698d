"""Drawing through wgpu."""
