"""Writes Sonant.app, which lets Finder and login start this installation of the app.

macOS grants the microphone to a signed executable and its children, and a shell script is neither. So the
bundle is an AppleScript applet: `osacompile`, which every Mac has, supplies Apple's own launcher.
"""

import plistlib
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from sonant_client import __version__
from sonant_menubar.problem import Problem

IDENTIFIER = "app.sonant.menubar"
_ICNS_SIZES = {b"ic07": 128, b"ic08": 256, b"ic09": 512}
_INFO = {
    "CFBundleName": "Sonant",
    "CFBundleIdentifier": IDENTIFIER,
    "CFBundleIconFile": "Sonant.icns",
    "CFBundleShortVersionString": __version__,
    "LSUIElement": True,
    "NSHighResolutionCapable": True,
    "NSMicrophoneUsageDescription": "Sonant listens for a few seconds when you ask what a sound is.",
}
# It waits for the app, which has the microphone in the bundle's name only while its parent lives.
# An applet saves the variables of its top level into itself, which would break the signature.
_APPLET = """on run
    launchSonant()
end run

on launchSonant()
    try
        do shell script quoted form of POSIX path of (path to resource "start.sh")
    on error reason
        activate
        display alert "Sonant stopped" message reason
    end try
end launchSonant
"""


def write_bundle(folder: Path) -> Path:
    """An earlier Sonant.app stays as it is until the new one is whole and signed."""
    bundle = folder / "Sonant.app"
    info = bundle / "Contents/Info.plist"
    if bundle.exists() and not (info.exists() and IDENTIFIER.encode() in info.read_bytes()):
        raise Problem(f"{bundle} is another program. Move it, or name another folder.")
    if shutil.which("osacompile") is None:
        raise Problem("Sonant.app can be made only on a Mac. Elsewhere, run `sonant-menubar` itself.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".sonant-", dir=folder) as workspace:
        fresh = Path(workspace) / bundle.name
        _build(fresh)
        if bundle.exists():
            bundle.rename(Path(workspace) / "replaced")
        fresh.rename(bundle)
    return bundle


def start_at_login(bundle: Path) -> Path:
    agent = Path.home() / f"Library/LaunchAgents/{IDENTIFIER}.plist"
    job = {"Label": IDENTIFIER, "ProgramArguments": ["/usr/bin/open", str(bundle)], "RunAtLoad": True}
    agent.parent.mkdir(parents=True, exist_ok=True)
    agent.write_bytes(plistlib.dumps(job))
    return agent


def _build(bundle: Path) -> None:
    _run("osacompile", "-o", bundle, "-e", _APPLET)
    info, resources = bundle / "Contents/Info.plist", bundle / "Contents/Resources"
    properties = plistlib.loads(info.read_bytes()) | _INFO
    properties.pop("CFBundleIconName", None)  # the applet's own icon, which would be preferred to ours
    info.write_bytes(plistlib.dumps(properties))
    (resources / "Sonant.icns").write_bytes(_icns())
    start = resources / "start.sh"
    start.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m sonant_menubar "$@"\n', "utf-8")
    start.chmod(0o755)
    _run("xattr", "-cr", bundle)  # codesign refuses a bundle that carries Finder's attributes
    _run("codesign", "--force", "--sign", "-", "--identifier", IDENTIFIER, bundle)


def _run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise Problem(f"{command[0]} failed: {result.stderr.strip()}")


def _icns() -> bytes:
    from sonant_menubar.ui.icons import app_icon_png

    def block(tag: bytes, content: bytes) -> bytes:
        return tag + struct.pack(">I", len(content) + 8) + content

    return block(b"icns", b"".join(block(tag, app_icon_png(size)) for tag, size in _ICNS_SIZES.items()))
