"""Markdown, by way of HTML."""

import html
import re
from dataclasses import replace

from sonant.book.reading.draft import Draft, clean
from sonant.book.reading.html import read_html

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n([\w-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_DETAIL = re.compile(
    r"^(title|author|lang)(?:uage)?:[ \t]*(?:\n[ \t]*- |[>|][+-]?\n)?(.+(?:\n[ \t]+[^\s-][^:\n]*$)*)",
    re.MULTILINE | re.IGNORECASE,
)
# Beyond CommonMark: a footnote's mark, and Pandoc's attributes after a heading.
_NOT_TEXT = re.compile(r"^\[\^[\w-]{1,40}\]:|\[\^[\w-]{1,40}\]|\{(?:[#.][^{}\n]{1,100}|-)\}$", re.MULTILINE)
_BARE_TAG = re.compile(r"<([a-z][\w-]*+)[^<>=/]*+>", re.IGNORECASE)
_OFTEN_UNCLOSED = {"br", "hr", "wbr", "p", "li", "dd", "dt", "tr", "td", "th"}


def read_markdown(text: str) -> Draft:
    from markdown_it import MarkdownIt

    text = re.sub(r"\r{1,2}\n|\r", "\n", text)
    details = {}
    if front := _FRONT_MATTER.match(text):
        details = {name.lower(): clean(value).strip("\"'[]") for name, value in _DETAIL.findall(front[1])}
        text = text[front.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    draft = read_html(_with_bracketed_words(parser.render(_NOT_TEXT.sub("", text))))
    return replace(
        draft,
        title=details.get("title", draft.title),
        author=details.get("author", ""),
        language=details.get("lang", ""),
    )


def _with_bracketed_words(page: str) -> str:
    """Markdown takes <Level up> for a tag. With no = and no end tag, it is the author's text."""
    tags = _OFTEN_UNCLOSED.union(re.findall(r"</([\w-]+)", page.lower()))

    def as_text(found: re.Match[str]) -> str:
        if found[1].lower() in tags:
            return found[0]
        starts_line = page[found.start() - 1 : found.start()] in ("", "\n")
        is_line = starts_line and page[found.end() : found.end() + 1] in ("", "\n")
        return ("<p>{}</p>" if is_line else "{}").format(html.escape(found[0]))

    return _BARE_TAG.sub(as_text, page)
