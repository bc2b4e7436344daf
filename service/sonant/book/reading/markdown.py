"""Markdown, by way of HTML."""

import re
from dataclasses import replace

from sonant.book.reading.draft import Draft, clean
from sonant.book.reading.html import read_html

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n([\w-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_DETAIL = re.compile(r"^(title|author|lang)(?:uage)?:[ \t]*(?:\n[ \t]*- )?(.+)", re.MULTILINE | re.IGNORECASE)
# Beyond CommonMark: a footnote's mark, and Pandoc's attributes after a heading.
_NOT_TEXT = re.compile(r"^\[\^[\w-]{1,40}\]:|\[\^[\w-]{1,40}\]|\{(?:[#.][^{}\n]{1,100}|-)\}$", re.MULTILINE)


def read_markdown(text: str) -> Draft:
    from markdown_it import MarkdownIt

    text = re.sub(r"\r{1,2}\n|\r", "\n", text)
    details = {}
    if front := _FRONT_MATTER.match(text):
        details = {name.lower(): clean(value).strip("\"'[]") for name, value in _DETAIL.findall(front[1])}
        text = text[front.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    draft = read_html(parser.render(_NOT_TEXT.sub("", text)))
    return replace(
        draft,
        title=details.get("title", draft.title),
        author=details.get("author", ""),
        language=details.get("lang", ""),
    )
