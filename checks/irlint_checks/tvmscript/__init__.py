"""TVMScript: PrimFuncs, Relax functions, and the scripts that schedule them."""
