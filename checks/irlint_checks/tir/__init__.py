"""What TileLang and TVMScript share: dtypes, buffers and index ranges."""
