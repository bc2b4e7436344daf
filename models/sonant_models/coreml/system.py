"""Identifies this Mac's chip and version of macOS."""

from __future__ import annotations

import os
import platform
import subprocess
from functools import cache

OLDEST_MACOS = 14  # the packages use the iOS 17 op set

# To a Python that was built against an older SDK, macOS 11 and later say 10.16, and 26 and later say 16.0.
_COMPATIBILITY_VERSIONS = ("10.16", "16.")


def macos_version() -> str:
    """Return the version of macOS, or an empty string on other systems."""
    version = platform.mac_ver()[0]
    return (
        _command_output("sw_vers", "-productVersion")
        if version.startswith(_COMPATIBILITY_VERSIONS)
        else version
    )


def macos_major() -> int:
    return int(macos_version().split(".")[0] or 0)


def chip() -> str:
    return _command_output("sysctl", "-n", "machdep.cpu.brand_string")


def system_name() -> str:
    """The chip and the build of macOS, as part of a file's name. Core ML's speed and faults go by both."""
    build = _command_output("sw_vers", "-buildVersion")
    return "-".join(f"{chip()} {platform.machine()} {build}".replace("/", " ").split())


@cache
def _command_output(*command: str) -> str:
    path = os.pathsep.join([*os.get_exec_path(), "/usr/bin", "/usr/sbin"])  # an app may have a bare PATH
    done = subprocess.run(command, env={"PATH": path}, capture_output=True, text=True, check=False)
    return done.stdout.strip()
