"""The rules for TVMScript, one in each module."""
