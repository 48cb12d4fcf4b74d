"""The command line."""

from cvstudy.cli.commands import app, main

__all__ = ["app", "main"]
