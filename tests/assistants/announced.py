"""Prints what a zeroconf browser sees of servers that start and stop. Run it in a new network namespace.

Its arguments are values of --wyoming. All but the first should be announced.
"""

import json
import queue
import re
import socket
import subprocess
import sys
from contextlib import ExitStack

from zeroconf import ServiceBrowser, Zeroconf

import loopback

TYPE = "_wyoming._tcp.local."
NEAR, FAR = "192.0.2.1", "198.51.100.1"

assert [name for _, name in socket.if_nameindex()] == ["lo"], "nothing may reach a real network"
for command in (
    "link set lo up",
    "link add near type veth peer name far",
    f"address add {NEAR}/24 dev near",
    f"address add {FAR}/24 dev far",
    "link set near up",
    "link set far up",
    "route add default dev near",
):
    subprocess.run(["ip", *command.split()], check=True)

changes = queue.Queue()


def note(zeroconf, service_type, name, state_change):
    if state_change.name != "Updated":
        changes.put((state_change.name, name))


with Zeroconf(["127.0.0.1", NEAR, FAR]) as browser, ExitStack() as stack:
    ServiceBrowser(browser, TYPE, [note])
    servers = [stack.enter_context(loopback.serving(wyoming=address)) for address in sys.argv[1:]]
    announced, seen = servers[1:], {}
    for _ in announced:
        _, name = changes.get(timeout=60)
        info = browser.get_service_info(TYPE, name, timeout=30_000)
        socket.create_connection((info.parsed_addresses()[0], info.port)).close()
        seen[name] = {"port": info.port, "addresses": info.parsed_addresses()}
    for server in servers:
        server.process.terminate()
    for _ in announced:
        change, name = changes.get(timeout=60)
        seen[name]["then"] = change
    assert changes.empty()
    assert not any(re.search("WARNING|ERROR", server.log()) for server in servers)
print(json.dumps(sorted(seen.values(), key=lambda each: each["port"])))
