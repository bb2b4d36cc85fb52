"""The `graphstep` command of the wheel: becomes the program, with the engines of this environment at hand."""

import os
import signal
import sys
from typing import NoReturn

from graphstep._program import GraphstepError, environment, program


def main() -> NoReturn:
    # Python ignores this signal, and the program would inherit that: `graphstep ops | head` should end quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execve(program(), ["graphstep", *sys.argv[1:]], environment())
    except GraphstepError as error:
        print(f"graphstep: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
