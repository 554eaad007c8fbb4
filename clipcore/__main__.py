"""Runs the command line as `python -m clipcore`."""

from clipcore.cli.main import main

main()
