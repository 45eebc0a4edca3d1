"""`irlint record`: runs a project's scripts and tests, and keeps the calls that reach its kernels."""
