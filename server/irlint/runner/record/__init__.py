"""`irlint record`: runs scripts and tests, and keeps the calls that reach kernels."""
