"""Writes Sonant.app, which lets Finder and login start this installation of the app."""

import plistlib
import shlex
import struct
import sys
from pathlib import Path

from sonant_client import __version__

IDENTIFIER = "app.sonant.menubar"
_ICNS_SIZES = {b"ic07": 128, b"ic08": 256, b"ic09": 512}
_INFO = {
    "CFBundleName": "Sonant",
    "CFBundleIdentifier": IDENTIFIER,
    "CFBundleExecutable": "Sonant",
    "CFBundleIconFile": "Sonant.icns",
    "CFBundlePackageType": "APPL",
    "CFBundleShortVersionString": __version__,
    "LSUIElement": True,
    # Without it, macOS asks for Rosetta to run an app whose executable is a script.
    "LSArchitecturePriority": ["arm64", "x86_64"],
    "NSHighResolutionCapable": True,
    "NSMicrophoneUsageDescription": "Sonant listens for a few seconds when you ask what a sound is.",
}


def write_bundle(folder: Path) -> Path:
    bundle = folder / "Sonant.app"
    info = bundle / "Contents/Info.plist"
    if bundle.exists() and not (info.exists() and IDENTIFIER.encode() in info.read_bytes()):
        raise FileExistsError(f"{bundle} is another program. Move it, or name another folder.")
    _write(info, plistlib.dumps(_INFO))
    _write(bundle / "Contents/Resources/Sonant.icns", _icns())
    launcher = bundle / "Contents/MacOS/Sonant"
    # No exec: as the bundle's child, Python gets the microphone in the bundle's name.
    _write(launcher, f'#!/bin/sh\n{shlex.quote(sys.executable)} -m sonant_menubar "$@"\n'.encode())
    launcher.chmod(0o755)
    return bundle


def start_at_login(bundle: Path) -> Path:
    agent = Path.home() / f"Library/LaunchAgents/{IDENTIFIER}.plist"
    job = {"Label": IDENTIFIER, "ProgramArguments": ["/usr/bin/open", str(bundle)], "RunAtLoad": True}
    _write(agent, plistlib.dumps(job))
    return agent


def _icns() -> bytes:
    from sonant_menubar.ui.icons import app_icon_png

    def block(tag: bytes, content: bytes) -> bytes:
        return tag + struct.pack(">I", len(content) + 8) + content

    return block(b"icns", b"".join(block(tag, app_icon_png(size)) for tag, size in _ICNS_SIZES.items()))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
