"""`relax.frontend.nn`, which is a thin layer over the operators of Relax."""
