"""Findings about the use of irlint itself."""
