"""What TileLang and TVMScript share: expressions, buffers and index ranges."""
