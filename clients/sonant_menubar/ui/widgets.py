"""The window's look, and the small widgets that its pages share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget

from sonant_menubar.ui.icons import ACCENT

# Greys are translucent and the rest comes from the palette, so one sheet serves light and dark.
STYLE = f"""
QTabWidget::pane {{ border: 0; }}
QTabWidget::tab-bar {{ alignment: center; }}
QTabBar::tab {{ padding: 6px 22px; margin: 0 2px 12px; border-radius: 7px; }}
QTabBar::tab:hover {{ background: rgba(128, 128, 128, 0.1); }}
QTabBar::tab:selected {{ background: rgba(128, 128, 128, 0.2); }}
QPlainTextEdit, QLineEdit {{
    border: 1px solid rgba(128, 128, 128, 0.35); border-radius: 7px; padding: 5px; background: palette(base);
}}
QPushButton {{
    border: 1px solid rgba(128, 128, 128, 0.35); border-radius: 7px; padding: 6px 14px;
    background: palette(base); outline: 0;
}}
QPushButton:hover {{ background: rgba(128, 128, 128, 0.12); }}
QPushButton:focus, QPlainTextEdit:focus, QLineEdit:focus {{ border-color: {ACCENT}; }}
QPushButton#primary {{ background: {ACCENT}; border-color: {ACCENT}; color: white; font-weight: 600; }}
QPushButton#primary:hover, QPushButton#primary:focus {{ background: #4338c2; }}
QPushButton:disabled, QPushButton#primary:disabled {{
    background: rgba(128, 128, 128, 0.15); border-color: transparent; color: gray;
}}
QPushButton#small {{ padding: 2px 10px; }}
QProgressBar {{ border: 0; border-radius: 3px; background: rgba(128, 128, 128, 0.2); max-height: 6px; }}
QProgressBar::chunk {{ border-radius: 3px; background: {ACCENT}; }}
QSlider::groove:horizontal {{ height: 4px; border-radius: 2px; background: rgba(128, 128, 128, 0.3); }}
QSlider::handle:horizontal {{ width: 14px; margin: -5px 0; border-radius: 7px; background: {ACCENT}; }}
QLabel#headline {{ font-size: 20px; font-weight: 600; }}
QLabel#quiet {{ color: palette(placeholder-text); }}
QLabel#problem, QLabel#success {{ border-radius: 7px; }}
QLabel#problem {{ background: rgba(229, 72, 77, 0.18); }}
QLabel#success {{ background: rgba(48, 164, 108, 0.18); }}
"""


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as HTML, as Qt's do by default."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    return widget


def button(text: str, pressed: Callable[[], None], style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.clicked.connect(lambda: pressed())
    return widget


def meter() -> QProgressBar:
    return QProgressBar(textVisible=False, maximum=100)


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """Lays widgets out side by side. None stands for a stretching space."""
    layout = QHBoxLayout()
    layout.setSpacing(8)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout
