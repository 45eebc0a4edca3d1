"""The edits of a model that several rules share."""
