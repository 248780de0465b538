"""Process 1 of a sandbox. It keeps the namespaces alive, and hands sockets of their network to the outside.

It is run as a script by a bare interpreter, so it imports nothing of Scrimmage.
"""

import signal
import socket
import sys
from contextlib import suppress


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Orphans then need no reaping.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 is deaf to signals from inside unless it handles them.
    outside = socket.socket(fileno=sys.stdin.fileno())
    outside.send(b"!")
    while wanted := outside.recv(3):  # When Scrimmage goes, so does this process, and the kernel ends all the others.
        with suppress(OSError), socket.socket(*wanted) as made:
            socket.send_fds(outside, [b"!"], [made.fileno()])
            continue
        outside.send(b"?")


if __name__ == "__main__":
    main()
