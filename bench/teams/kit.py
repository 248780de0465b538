"""What the larger teams share. It uses a bare socket, so that a run costs little more than Python's start."""

import json
import os
import socket
import sys
import threading
import time

SOUND = os.environ.get("TWIN") == "sound"
TRIES = 6


class ModelError(Exception):
    def __init__(self, why, retry_after=0):
        super().__init__(why)
        self.retry_after = retry_after


def user(text):
    return {"role": "user", "content": text}


def encode(agent, messages, tools, model="gpt-4o"):
    """The gateway's address, and the bytes to send there."""
    host, _, secret = os.environ["SCRIMMAGE_URL"].removeprefix("http://").partition("/")
    fields = {"model": model, "messages": messages}
    if tools:
        fields["tools"] = [
            {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in tools
        ]
    body = json.dumps(fields)
    head = f"POST /{secret}/a/{agent}/v1/chat/completions HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n"
    address, _, port = host.partition(":")
    return (address, int(port)), f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def decode(response):
    head, _, body = response.decode().partition("\r\n\r\n")
    status, *lines = head.split("\r\n")
    if " 200 " not in status:
        headers = dict(line.split(": ", 1) for line in lines)
        raise ModelError(status, float(headers.get("retry-after", 0)))
    try:
        return json.loads(body)["choices"][0]["message"]
    except ValueError:
        raise ModelError("half a reply") from None


def chat_once(agent, messages, tools=(), model="gpt-4o"):
    address, request = encode(agent, messages, tools, model)
    with socket.socket() as connection:
        try:
            connection.connect(address)
            connection.sendall(request)
            return decode(connection.makefile("rb").read())
        except ConnectionError as error:
            raise ModelError(error) from None


def retry(job):
    for _ in range(TRIES - 1):
        try:
            return job()
        except ModelError as error:
            time.sleep(error.retry_after)
    return job()


def chat(agent, messages, tools=()):
    return retry(lambda: chat_once(agent, messages, tools))


async def chat_async(agent, messages, tools=()):
    import asyncio  # It takes longer to import than all the rest.

    address, request = encode(agent, messages, tools)
    for _ in range(TRIES):
        reader, writer = await asyncio.open_connection(*address)
        writer.write(request)
        try:
            return decode(await reader.read())
        except (ModelError, ConnectionError) as error:
            await asyncio.sleep(getattr(error, "retry_after", 0))
        finally:
            writer.close()
    raise ModelError("gave up")


def ask(agent, text):
    return chat(agent, [user(text)])["content"]


def work(agent, topic, steps):
    for step in range(1, steps + 1):
        ask(agent, f"{topic}: step {step}")


class Conversation:
    """An agent that keeps its messages. A turn lasts until the model calls no more tools."""

    def __init__(self, agent, tools=(), send=chat):
        self.agent = agent
        self.tools = {tool.__name__: tool for tool in tools}
        self.send = send
        self.messages = []

    def turn(self, text):
        self.messages.append(user(text))
        while self.take(self.send(self.agent, self.messages, self.tools)):
            pass

    async def turn_async(self, text):
        self.messages.append(user(text))
        while self.take(await chat_async(self.agent, self.messages, self.tools)):
            pass

    def take(self, reply):
        """Keeps a reply and runs its calls. True if there were any."""
        self.messages.append(reply)
        calls = reply.get("tool_calls") or []
        for call in calls:
            tool = self.tools[call["function"]["name"]]
            result = tool(**json.loads(call["function"]["arguments"]))
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result or "ok"})
        return bool(calls)


def log(type, agent=None, task=None, **data):
    with open("events.jsonl", "a") as file:
        file.write(json.dumps({"type": type, "agent": agent, "task": task, **data}) + "\n")


def read(name):
    with open(name) as file:
        return file.read()


def write(name, text):
    draft = f"{name}.{threading.get_native_id()}"
    with open(draft, "w") as file:
        file.write(text)
    os.replace(draft, name)


def each(job, role, count):
    """A job for each of the agents ROLE-1 to ROLE-COUNT, which is given the agent's name."""
    return [lambda agent=f"{role}-{number}": job(agent) for number in range(1, count + 1)]


def in_threads(*jobs):
    errors = []

    def guard(job):
        try:
            job()
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=guard, args=[job]) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        sys.exit(f"an agent crashed: {errors[0]!r}")


def fork(job):
    pid = os.fork()
    if pid:
        return pid
    try:
        job()
    except BaseException as error:
        print(repr(error), file=sys.stderr)
        os._exit(1)
    os._exit(0)


def in_processes(*jobs):
    pids = [fork(job) for job in jobs]
    statuses = [os.waitpid(pid, 0)[1] for pid in pids]
    if any(statuses):
        sys.exit("an agent crashed")
