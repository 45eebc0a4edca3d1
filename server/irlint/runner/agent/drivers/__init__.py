"""One module for each kind of input, which knows how to drive its toolchain.

`prepare(attempt)` imports the toolchain. `validate(attempt)` raises whatever the toolchain raises,
or says how far it took the file. `warm_up()`, if there is one, pays the costs of first use once for
all tasks. Toolchains are imported by name, because none is there where this package is checked.

A driver for a DSL has more. `record(attempt)` is for `irlint record`. For instances, `quietly` is a
context in which a file can be imported with nothing compiled, `rebuilt` makes one of the library's
values from its description, and `validate_call` is `validate` for one call.
"""
