"""Two researchers add their findings to one report. Run plainly it passes, but it can lose a finding.

With LOCK=1 it cannot.
"""

import json
import os
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from urllib.request import Request, urlopen

report = Path("report.md")
lock = threading.Lock() if os.environ.get("LOCK") == "1" else nullcontext()


def ask(agent, text):
    messages = [{"role": "system", "content": f"You are the {agent}."}, {"role": "user", "content": text}]
    body = json.dumps({"model": "gpt-4o-mini", "messages": messages}).encode()
    with urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def research(agent, sources):
    for source in sources:
        ask(agent, f"Read {source}.")
    with lock:
        so_far = report.read_text()
        finding = ask(agent, "Write up your finding.")  # The other may write the report meanwhile.
        report.write_text(f"{so_far}- {finding}\n")


report.write_text("")
jobs = {"scout": [], "analyst": ["the filings", "the reviews", "the forecasts"]}
threads = [threading.Thread(target=research, args=job) for job in jobs.items()]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
sys.stdout.write(report.read_text())
