"""Announcing the Wyoming server by zeroconf, so that Home Assistant finds it."""

import asyncio
import re
import socket
from contextlib import suppress
from ipaddress import ip_address

import ifaddr
import zeroconf
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from sonant.failures import log

SERVICE_TYPE = "_wyoming._tcp.local."
_MDNS = "224.0.0.251", 5353


async def announce(host: str, port: int, stopping: asyncio.Event) -> None:
    """Announce a server that listens at a network address, and withdraw it once `stopping` is set."""
    # Home Assistant knows a server by this name, so it is the same at each start.
    name = f"sonant-{re.sub('[^a-z0-9]+', '-', socket.gethostname().lower().partition('.')[0])[:40]}-{port}"
    try:
        addresses = _own_addresses() if ip_address(host).is_unspecified else [host]
        info = AsyncServiceInfo(
            SERVICE_TYPE, f"{name}.{SERVICE_TYPE}", port, server=f"{name}.local.", parsed_addresses=addresses
        )
        async with AsyncZeroconf(addresses) as responder:
            await (await responder.async_register_service(info, allow_name_change=True))
            log.info("Wyoming is announced by zeroconf at %s", ", ".join(addresses))
            await stopping.wait()
    except (OSError, RuntimeError, zeroconf.Error) as error:
        log.warning("Wyoming is not announced by zeroconf (%s). Give Home Assistant its address.", error)


def _own_addresses() -> list[str]:
    """Home Assistant tries only one address, so those of Docker's bridges and the like are best left out."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe, suppress(OSError):
        probe.connect(_MDNS)  # this only looks up the route
        if not ip_address(routed := probe.getsockname()[0]).is_unspecified:
            return [routed]
    found = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if isinstance(each.ip, str)]
    if addresses := [address for address in found if not ip_address(address).is_loopback]:
        return addresses
    raise OSError("this machine has no network address")
