"""The version of irlint."""

__version__ = "0.1.0"
