"""The `ntsg` command. A command imports what is slow to load only when it runs."""

import gc
import os
import signal
import sys

__all__ = ["main"]

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


def main() -> None:
    # During the imports, Ctrl-C exits at once. Nothing needs cleaning up yet, and a library might
    # turn KeyboardInterrupt into an ImportError.
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    gc.disable()  # imports make many objects and little garbage
    from ntsg.cli import app

    app.import_command(sys.argv[1:])
    gc.freeze()  # or every full collection would walk all that has been imported
    gc.enable()
    signal.signal(signal.SIGINT, previous_handler)
    app.main()
