"""Lets `python -m twelve` run the `twelve` command."""

import sys

from twelve.cli import main

if __name__ == "__main__":
    sys.exit(main())
