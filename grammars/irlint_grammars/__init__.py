"""Bytes to trees with spans. Internal: see `irlint` for the public API."""
