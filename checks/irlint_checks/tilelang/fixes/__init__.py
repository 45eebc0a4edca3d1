"""The fixes that several rules share."""
