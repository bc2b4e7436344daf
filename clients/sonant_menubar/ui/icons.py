"""Sonant's mark, five bars of a waveform, drawn at any size."""

import sys

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QImageWriter, QPainter, QPixmap

ACCENT = "#5b4fe0"
_BAR_HEIGHTS = (0.3, 0.65, 1.0, 0.5, 0.25)


def tray_icon() -> QIcon:
    """Returns a template image on a Mac, and elsewhere a coloured tile that shows on any panel."""
    is_template = sys.platform == "darwin"
    icon = QIcon(QPixmap.fromImage(_draw(64, tile=not is_template)))
    icon.setIsMask(is_template)
    return icon


def app_icon_png(size: int) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(_draw(size, tile=True))
    return bytes(buffer.data().data())


def _draw(size: int, tile: bool) -> QImage:
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.translate(size / 2, size / 2)
        painter.scale(size * 0.84, size * 0.84)
        if tile:
            painter.setBrush(QColor(ACCENT))
            painter.drawRoundedRect(QRectF(-0.5, -0.5, 1, 1), 0.22, 0.22)
            painter.scale(0.66, 0.66)
        painter.setBrush(QColor("white" if tile else "black"))
        for index, height in enumerate(_BAR_HEIGHTS):
            painter.drawRoundedRect(QRectF(index * 0.22 - 0.5, -height / 2, 0.12, height), 0.06, 0.06)
    return image
