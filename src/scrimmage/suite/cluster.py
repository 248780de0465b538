"""Workers on a Dask cluster."""

import logging
import os
import pickle
import queue
import select
import socket
import subprocess
import sys
import threading
import warnings
from collections import deque
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from scrimmage import __version__
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import Result, RunFolder
from scrimmage.run.conclusion import errored
from scrimmage.run.job import Job
from scrimmage.run.worker import receive, send
from scrimmage.suite.archives import Inputs, inputs_of, pack_inputs, portable, unpack
from scrimmage.text.encoding import encode

_WORKER_WAIT_SECONDS = 60
_POLL_SECONDS = 0.1


class Cluster:
    """An `Executor`. Dask gives a lost worker's runs to another, and only the run that comes back is stored."""

    def __init__(self, address: str, slots: int | None = None) -> None:
        """With no `slots`, there is one for each of the workers' threads."""
        self._client = _connect(address)
        self.slots: int = slots or sum(self._client.nthreads().values())
        self._queue: deque[Job] = deque()
        self._going: dict[Any, tuple[Job, list[str]]] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._inputs: dict[Inputs, tuple[Any, list[str]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()  # The scheduler then cancels what is still going.

    def submit(self, job: Job) -> None:
        elsewhere = "on the machine that carries out the run, so run it without --on"
        if job.tmux:
            raise UsageError(f"--tmux shows terminals {elsewhere}")
        if job.scenario.models.mode == "record":
            raise UsageError(f"models: record writes its cassette {elsewhere}")
        if job.record_outside:
            raise UsageError(f"--record-outside writes its cassette {elsewhere}")
        self._queue.append(job)
        self._dispatch()

    def collect(self, timeout: float | None = None) -> tuple[Job, Result] | None:
        try:
            future = self._done.get(bool(self._going), timeout)
        except queue.Empty:
            return None
        job, withheld = self._going.pop(future)
        try:
            raw, folder = future.result()
        except BaseException as error:  # A cancelled future raises one that is not an Exception.
            if isinstance(error, KeyboardInterrupt):
                raise
            if self._client.status != "running":
                raise InternalError(
                    "the connection to the Dask scheduler was lost; --resume finishes the suite"
                ) from None
            result = errored(job, f"the cluster could not carry out the run: {type(error).__name__}: {error}")
        else:
            unpack(folder, job.folder)
            result = msgspec.json.decode(raw, type=Result)
            notes = [f"{file} was not sent to the cluster, since it may hold a key" for file in withheld]
            result = replace(result, dir=job.folder, warnings=result.warnings + notes)
            if os.path.isdir(job.folder):
                RunFolder(job.folder).result.write_bytes(encode(result) + b"\n")
        self._dispatch()
        return job, result

    def _dispatch(self) -> None:
        while self._queue and len(self._going) < self.slots:
            job = self._queue.popleft()
            inputs = inputs_of(job)
            if inputs not in self._inputs:
                archive, withheld = pack_inputs(inputs, job.out or job.folder)
                with warnings.catch_warnings(action="ignore"):
                    # A task can be computed again when its worker is lost, and scattered data cannot.
                    self._inputs[inputs] = self._client.submit(bytes, archive, pure=False), withheld
            files, withheld = self._inputs[inputs]
            future = self._client.submit(carry_out, __version__, pickle.dumps(portable(job)), files, pure=False)
            self._going[future] = job, withheld
            future.add_done_callback(self._done.put)


def _connect(address: str) -> Any:
    try:
        parts = urlsplit(address)
        valid = parts.scheme == "dask" and parts.hostname and parts.port
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f'--on takes dask://HOST:PORT, and "{address}" is not that')
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--on needs Dask: pip install 'scrimmage[dask]'") from None
    logging.disable(logging.ERROR)  # Dask logs tracebacks for what is reported here in a sentence.
    try:
        client = Client(f"tcp://{parts.netloc}", set_as_default=False)
    except OSError:
        raise UsageError(f"no Dask scheduler answers at {parts.netloc}") from None
    try:
        client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
    except TimeoutError:
        client.close()
        raise UsageError(f"the Dask scheduler at {parts.netloc} had no worker for {_WORKER_WAIT_SECONDS} s") from None
    return client


_helpers = threading.local()


def carry_out(version: str, job: bytes, files: bytes) -> tuple[bytes, bytes]:
    """Runs in a Dask worker's thread, which keeps one `cluster_worker` process. Gives the result and the folder."""
    from distributed import get_worker

    if version != __version__:
        raise UsageError(f"a worker has Scrimmage {__version__}, and this is {version}; install the same on both")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    channel, helper = _helpers.__dict__.pop("idle", None) or _start_helper()
    answer: tuple[bytes, bytes] | None = None
    try:
        send(channel, (job, files))
        # Dask cannot stop a thread. It marks the task when nobody waits for it any more.
        while not select.select([channel], [], [], _POLL_SECONDS)[0]:
            if task.state == "cancelled":
                raise InternalError("the run was cancelled")
        answer = receive(channel)
        if answer is None:
            raise InternalError("the process that carried out the run died")
        return answer[0], answer[1]
    finally:
        if answer:
            _helpers.idle = channel, helper
        else:
            channel.close()
            helper.wait()


def _start_helper() -> tuple[socket.socket, "subprocess.Popen[bytes]"]:
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", "scrimmage.suite.cluster_worker"]
        return ours, subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True)
