"""One module for each kind of input, which knows how to drive its toolchain.

`prepare(attempt)` imports the toolchain. `validate(attempt)` raises whatever the toolchain raises,
or says how far it took the file. `record(attempt)` is for `irlint record`. `warm_up()`, if there is
one, pays the costs of first use once for all tasks. Toolchains are imported by name, because none
is there where this package is checked.
"""
