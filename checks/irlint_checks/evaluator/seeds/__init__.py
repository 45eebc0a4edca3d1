"""Carries a call from the file that makes it to the file that is called.

A kernel's sizes usually come from another file, yet each file is checked alone. So the check of a
caller notes every call that leaves its file (`collecting`): what was called, with which arguments,
and where each literal among them was written. That is a *seed*. The check of the called file makes
the same calls again (`replay`), and so sees the faults that the caller brings about, on its own
lines. While it does, it may call into a third file and so hand seeds on.

A seed holds inputs rather than results. An object or a closure that the called file made is written
as the calls that made it, so the seed stays true while that file is edited. Whatever has no plain
form (`terms`) becomes unknown, which can hide a fault but never invents one.
"""
