"""The process behind the command `polyarm`. It imports nothing slow before it can hear Ctrl-C."""

import atexit
import gc
import sys

INTERRUPTED = 130


def run() -> None:
    # Numba, SciPy and Polars make some 200,000 objects that live to the end. Searching them for
    # cycles, as they load and again on the way out, would take a fifth of a short command's time.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        from polyarm.cli import main

        main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    run()
