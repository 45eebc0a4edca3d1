"""Trees to findings, with no I/O. Internal: see `irlint` for the public API."""
