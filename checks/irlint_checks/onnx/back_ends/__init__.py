"""The tools that read a model, one in each folder."""
