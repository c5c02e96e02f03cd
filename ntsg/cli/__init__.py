"""The `ntsg` command. A command imports what is slow to load only when it runs."""

import os
import signal

__all__ = ["main"]

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


def main() -> None:
    # During the imports, Ctrl-C exits at once. Nothing needs cleaning up yet, and a library might
    # turn KeyboardInterrupt into an ImportError.
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from ntsg.cli import app

    signal.signal(signal.SIGINT, previous_handler)
    app.main()
