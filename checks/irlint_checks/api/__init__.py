"""The names and signatures of a library, by release, and how a call is held against them."""
