"""The `ntsg` command. A command imports what is slow to load only when it runs."""

from ntsg.cli.app import main

__all__ = ["main"]
