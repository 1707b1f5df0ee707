"""Runs a command, and prints its exit code, its seconds and the peak KiB of its largest process.

A child's peak starts at its parent's size, so this is a process of its own that imports next to nothing.
"""

import ctypes
import os
import resource
import sys
import time
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36

if __name__ == "__main__":
    # A process counts only once it is waited for, so those that the command leaves behind must become ours.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.monotonic()
    _, status = os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard), 0)
    seconds = time.monotonic() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    print(os.waitstatus_to_exitcode(status), seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
