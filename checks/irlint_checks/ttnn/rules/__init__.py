"""One module for each fault in ttnn programs."""
