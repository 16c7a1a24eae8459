"""The subcommands of `twelve`, one in each module. Each only reads its flags and prints.

A module's docstring is its `--help` text. Each module also has `EXAMPLE`, `add_arguments(parser)`
and `run(arguments)`, and imports slow modules only when it runs, so that `--help` is quick.
"""
