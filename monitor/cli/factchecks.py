"""The commands for the library of earlier fact-checks."""

from monitor.cli.running import make_app

app = make_app("Import earlier fact-checks, and match posts against them.")
