"""The window's page of settings: the server to use, and the labels to choose from."""

import re

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from sonant_client import InvalidRequest
from sonant_menubar.actions import Actions
from sonant_menubar.preferences import EVERYDAY_SOUNDS
from sonant_menubar.server_link import ServerLink
from sonant_menubar.ui.widgets import button, label, row


class SettingsPage(QWidget):
    def __init__(self, actions: Actions, server: ServerLink) -> None:
        super().__init__()
        self._actions = actions
        self._server = server
        self.url = QLineEdit(server.url)
        self.api_key = QLineEdit(server.api_key, placeholderText="Only if the server asks for one")
        self.api_key.setEchoMode(QLineEdit.EchoMode.Password)
        self.start_server = QCheckBox("Start a server here if none answers")
        self.start_server.setChecked(actions.preferences.start_server)
        self.labels = QPlainTextEdit(", ".join(actions.preferences.labels), tabChangesFocus=True)
        self.labels.setAccessibleName("Sounds to choose from")
        self.apply_button = button("Apply", self._apply, "primary")

        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Server", self.url)
        form.addRow("API key", self.api_key)
        form.addRow("", self.start_server)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(form)
        layout.addWidget(label("Sounds to choose from, with commas between them", "quiet"))
        layout.addWidget(self.labels)
        layout.addLayout(row(None, self.apply_button))
        self.setFocusProxy(self.url)
        for field in (self.url, self.api_key):
            field.returnPressed.connect(self._apply)

    def _apply(self) -> None:
        url, api_key, start = self.url.text(), self.api_key.text().strip(), self.start_server.isChecked()
        try:
            self._server.point_at(url, api_key, start)
        except InvalidRequest as error:
            self._actions.failed.emit(str(error))
            return
        typed = (name.strip() for name in re.split("[,\n]", self.labels.toPlainText()))
        labels = list(dict.fromkeys(filter(None, typed))) or EVERYDAY_SOUNDS
        self.labels.setPlainText(", ".join(labels))
        self._actions.finished.emit("Settings applied")
        self._actions.remember(url=url, api_key=api_key, start_server=start, labels=labels)
