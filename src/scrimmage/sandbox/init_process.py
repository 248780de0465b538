"""Process 1 of a sandbox. It keeps the namespaces alive, and hands sockets of their network to the outside.

It is run as a script by a bare interpreter, so it imports nothing of Scrimmage.
"""

# The modules without an underscore take longer to import than Python does to start.
import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import sys


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Orphans then need no reaping.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 is deaf to signals from inside unless it handles them.
    outside = socket.socket(fileno=sys.stdin.fileno())
    outside.send(b"!")
    while wanted := outside.recv(3):  # When Scrimmage goes, so does this process, and the kernel ends all the others.
        try:
            made = socket.socket(*wanted)
        except OSError:
            outside.send(b"?")
            continue
        outside.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, made.fileno().to_bytes(4, sys.byteorder))])
        made.close()


if __name__ == "__main__":
    main()
