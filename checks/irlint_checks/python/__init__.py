"""The front end for Python files, and the model of torch that the DSLs share."""
