"""The process that carries out a Dask worker's runs. A Dask worker has threads, so it can neither fork nor reap.

Its channel is its standard input. When that closes, because the worker died or the run was cancelled, it ends the run
and removes what it unpacked.
"""

import os
import pickle
import select
import signal
import socket
from contextlib import suppress

from msgspec.structs import replace

from scrimmage.history import Result
from scrimmage.run.job import Job
from scrimmage.run.worker import receive, send
from scrimmage.sandbox.scratch import Scratch, remove_folder
from scrimmage.suite.archives import pack_folder, unpack
from scrimmage.suite.pool import Pool
from scrimmage.text.encoding import encode

_POLL_SECONDS = 0.05


def main() -> None:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # A forked worker that kept the channel open would hide this process's death from the Dask worker.
    os.register_at_fork(after_in_child=channel.close)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    root = Scratch().root  # Named like a run's own folder, so that `scrimmage clean` knows it.
    try:
        with suppress(KeyboardInterrupt, ConnectionError), Pool(1, adopt=True) as pool:
            while message := receive(channel):
                root.mkdir(0o700)
                unpack(message[1], root / "files")
                job = _moved(pickle.loads(message[0]), str(root))
                pool.submit(job)
                while not (done := pool.collect(_POLL_SECONDS)):
                    if select.select([channel], [], [], 0)[0]:
                        return
                answer = _answer(done[1], job, str(root))
                remove_folder(root)
                send(channel, answer)
    finally:
        remove_folder(root)


def _moved(job: Job, root: str) -> Job:
    scenario = replace(job.scenario, scenario_dir=f"{root}/files{job.scenario.scenario_dir}")
    return replace(
        job, scenario=scenario, folder=f"{root}/run", out=None, carry=job.carry and f"{root}/files{job.carry}"
    )


def _answer(result: Result, job: Job, root: str) -> tuple[bytes, bytes]:
    """The stored scenario must name its folder as the sender knows it, or it could not be replayed there."""
    with suppress(FileNotFoundError), open(f"{job.folder}/scenario.json", "r+b") as file:
        stored = file.read().replace(encode(f"{root}/files")[1:-1], b"")
        file.seek(0)
        file.write(stored)
        file.truncate()
    return encode(result), pack_folder(job.folder)


if __name__ == "__main__":
    main()
