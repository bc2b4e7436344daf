"""Puts the app together and runs it."""

import os
import signal
import socket
import sys
from pathlib import Path

from PySide6.QtCore import QLockFile, QSocketNotifier, QStandardPaths
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from sonant_client import DEFAULT_URL, InvalidRequest
from sonant_menubar.actions import Actions
from sonant_menubar.background import Background
from sonant_menubar.preferences import Preferences
from sonant_menubar.server_link import ServerLink
from sonant_menubar.ui.tray import Tray
from sonant_menubar.ui.window import Window


class App:
    """Creates and connects the app's parts. `folder` holds its settings and its server's log."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        path = folder / "menubar.json"
        preferences, complaint = Preferences.load(path)
        self.background = Background()
        self.server = ServerLink(self.background, folder / "server.log")
        url = url or preferences.url
        api_key = preferences.api_key if url == preferences.url else ""  # a key goes to its own server only
        try:
            self.server.point_at(url, api_key, preferences.start_server)
        except InvalidRequest as error:
            complaint = str(error)
            self.server.point_at(DEFAULT_URL, "", start_if_absent=False)
        self.actions = Actions(self.background, self.server, preferences, path)
        self.actions.activity_changed.connect(self.server.follow)
        self.window = Window(self.actions, self.server)
        self.tray = Tray(self.actions, self.server, self.window)
        if complaint:
            self.window.complain(complaint)

    def close(self) -> None:
        self.tray.hide()
        self.window.close()
        self.server.close()
        self.background.close()


def run(url: str | None, show: bool) -> int | str:
    """Runs until the user quits. Gives an exit status, or the reason why it could not start."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & set(os.environ):
        return "sonant-menubar needs a desktop, and no display is set."
    os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
    qt = QApplication(["Sonant"])
    qt.setApplicationName("Sonant")
    _hide_dock_icon()
    folder = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppConfigLocation))
    folder.mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(folder / "menubar.lock"))
    lock.setStaleLockTime(0)
    if not lock.tryLock(0):
        return "Sonant is already running: look for its icon in the menu bar or tray."

    app = App(folder, url or os.environ.get("SONANT_URL"))
    has_tray = QSystemTrayIcon.isSystemTrayAvailable()
    qt.setQuitOnLastWindowClosed(not has_tray)
    if show or not has_tray:
        app.window.present()

    # Python handles signals only while it runs, so they must wake it from Qt's loop.
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read, qt).activated.connect(
        lambda: receiver.recv(1)
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: qt.exit())
    try:
        return qt.exec()
    finally:
        app.close()


def _hide_dock_icon() -> None:
    """Hide the Dock icon. LSUIElement covers only the bundle, and a framework Python is its own app."""
    if sys.platform == "darwin":
        import AppKit

        AppKit.NSApplication.sharedApplication().setActivationPolicy_(
            AppKit.NSApplicationActivationPolicyAccessory
        )
