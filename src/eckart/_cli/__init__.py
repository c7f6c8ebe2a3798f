"""The command line: arguments in, text out. It holds no mathematics, and no decisions about data.

`main` looks the command up in the table of `commands`, and imports that command's module alone. A
command is a plain function, whose signature Cyclopts fills from the arguments (`parsing`) and whose
docstring describes them (`help`). Commands share their `options`, the checks on their `files`, and
their ways of `printing`.

A command imports the library inside its function, so that ``--help`` does not wait for NumPy.
"""
