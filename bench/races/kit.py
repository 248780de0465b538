"""What the planted teams share. It uses a bare socket, so that a run costs little more than Python's start."""

import json
import os
import socket
import sys
import threading

FIXED = os.environ.get("TWIN") == "fixed"


class ModelError(Exception):
    def __init__(self, status, retry_after=0):
        super().__init__(status)
        self.retry_after = retry_after


def request(agent, text, stream=False):
    """The gateway's address, and the bytes to send there."""
    host, _, secret = os.environ["SCRIMMAGE_URL"].removeprefix("http://").partition("/")
    body = json.dumps({"model": "gpt-4o", "stream": stream, "messages": [{"role": "user", "content": text}]})
    head = f"POST /{secret}/a/{agent}/v1/chat/completions HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n"
    address, _, port = host.partition(":")
    return (address, int(port)), f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def exchange(agent, text, stream=False):
    address, raw = request(agent, text, stream)
    with socket.socket() as connection:
        connection.connect(address)
        connection.sendall(raw)
        return body_of(connection.makefile("rb").read())


def body_of(response):
    head, _, body = response.decode().partition("\r\n\r\n")
    first, *lines = head.split("\r\n")
    if " 200 " not in first:
        raise ModelError(first, float(dict(line.split(": ", 1) for line in lines).get("retry-after", 0)))
    return body


def text_of(body):
    try:
        return json.loads(body)["choices"][0]["message"]["content"]
    except ValueError:
        raise ModelError("half a reply") from None


def ask(agent, text):
    return text_of(exchange(agent, text))


async def ask_async(agent, text):
    import asyncio

    address, raw = request(agent, text)
    reader, writer = await asyncio.open_connection(*address)
    writer.write(raw)
    response = await reader.read()
    writer.close()
    return text_of(body_of(response))


def think(agent, turns):
    for turn in range(1, turns + 1):
        ask(agent, f"think {turn}")


def log(type, agent=None, task=None):
    with open("events.jsonl", "a") as file:
        file.write(json.dumps({"type": type, "agent": agent, "task": task}) + "\n")


def read(name):
    with open(name) as file:
        return file.read()


def write(name, text=""):
    with open(draft := f"{name}.{threading.get_native_id()}", "w") as file:
        file.write(str(text))
    os.replace(draft, name)


def fork(job):
    if pid := os.fork():
        return pid
    code = 1
    try:
        job()
        code = 0
    except BaseException as error:
        print(repr(error), file=sys.stderr)
    os._exit(code)


def in_processes(*jobs):
    codes = [os.waitpid(pid, 0)[1] for pid in [fork(job) for job in jobs]]
    check(not any(codes), "an agent crashed")


def in_threads(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def check(holds, complaint):
    if not holds:
        sys.exit(complaint)
