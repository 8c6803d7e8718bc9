"""Where the `claimwatch` command begins. Workers import this too, so it imports little."""

import sys
from contextlib import ExitStack


def main() -> None:
    with ExitStack() as stack:
        if sys.argv[1:2] in (["detect"], ["replay"]):
            from monitor.process import head_start

            stack.enter_context(head_start())
        from monitor import cli

        cli.main()
