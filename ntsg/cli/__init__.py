"""The `ntsg` command. A command imports what is slow to load only when it runs."""

import os
import signal

__all__ = ["main"]

INTERRUPTED = 130


def main() -> None:
    # Nothing needs cleaning up yet, and a library may turn KeyboardInterrupt into an ImportError.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from ntsg.cli import app

    signal.signal(signal.SIGINT, usual)
    app.main()
