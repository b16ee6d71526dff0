"""A local worker process: Beam's own, but it ends as soon as the launcher does."""

import logging
import os
import signal
import sys
import threading


def _end_with_launcher() -> None:
    # The launcher holds the other end of standard input, and never writes to it.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    if "--verbose" not in sys.argv:
        # Beam prints each traceback that it also hands to the launcher.
        logging.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main(sys.argv)


if __name__ == "__main__":
    main()
