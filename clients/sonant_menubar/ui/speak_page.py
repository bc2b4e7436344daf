"""The window's page for speaking or saving typed text."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QPlainTextEdit,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from sonant_client import Voice
from sonant_menubar.actions import Actions
from sonant_menubar.preferences import FASTEST, SLOWEST
from sonant_menubar.ui.widgets import button, label, row

STEPS_PER_UNIT = 20
FORMATS = {"MP3 (*.mp3)": "mp3", "WAV (*.wav)": "wav", "FLAC (*.flac)": "flac", "Opus (*.opus)": "opus"}


class SpeakPage(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self.text = QPlainTextEdit(placeholderText="Type or paste something to say", tabChangesFocus=True)
        self.voice = QComboBox(maxVisibleItems=16)
        self.speed = QSlider(Qt.Orientation.Horizontal)
        self.speed.setAccessibleName("Speed")
        self.speed.setRange(round(SLOWEST * STEPS_PER_UNIT), round(FASTEST * STEPS_PER_UNIT))
        self._speed_text = label()
        self.save_button = button("Save…", self._ask_where_to_save)
        self.speak_button = button("Speak", self._speak, "primary")

        choices = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        choices.addRow("Voice", self.voice)
        choices.addRow("Speed", row(self.speed, self._speed_text))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(10)
        layout.addWidget(self.text)
        layout.addLayout(choices)
        layout.addLayout(row(self.save_button, None, self.speak_button))
        self.setFocusProxy(self.text)

        self.show_voices([])
        self._enable_buttons()
        self.text.textChanged.connect(self._enable_buttons)
        self.voice.activated.connect(lambda: actions.remember(voice=self.voice.currentData()))
        self.speed.valueChanged.connect(lambda steps: actions.remember(speed=steps / STEPS_PER_UNIT))
        actions.preferences_changed.connect(self._show_preferences)
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self.speak_button.click)

    def show_voices(self, voices: list[Voice]) -> None:
        self.voice.clear()
        self.voice.addItem("Default", None)
        for voice in voices:
            self.voice.addItem(f"{voice.name}  ({voice.language})", voice.name)
        self._show_preferences()

    def _show_preferences(self) -> None:
        voice, speed = self._actions.preferences.voice, self._actions.preferences.speed
        if voice and self.voice.findData(voice) < 0:
            self.voice.addItem(voice, voice)
        self.voice.setCurrentIndex(self.voice.findData(voice) if voice else 0)
        self.speed.setValue(round(speed * STEPS_PER_UNIT))
        self._speed_text.setText(f"{speed:.2f}×")

    def _enable_buttons(self) -> None:
        for widget in (self.save_button, self.speak_button):
            widget.setEnabled(not self.text.document().isEmpty())

    def _speak(self) -> None:
        self._actions.speak(self.text.toPlainText())

    def _ask_where_to_save(self) -> None:
        dialog = QFileDialog(self, "Save speech", str(Path.home() / "speech"), ";;".join(FORMATS))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("mp3")
        dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(FORMATS[name]))
        dialog.fileSelected.connect(
            lambda path: self._actions.save_speech(self.text.toPlainText(), Path(path))
        )
        dialog.open()
