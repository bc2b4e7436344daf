"""The names of HTML's elements: those within a line of text, and those that part words."""

INLINE_TAGS = (
    "a|abbr|b|big|cite|code|del|dfn|em|emphasis|font|i|ins|kbd|mark|prosody|q|ruby|s|samp|small|span|strong"
    "|sub|sup|time|tt|u|var|wbr"
)
SPACING_TAGS = (
    "blockquote|body|br|center|details|div|h1|h2|h3|h4|h5|h6|hr|html|img|li|ol|p|pre|speak|summary|table"
    "|td|th|tr|ul"
    "|answer|article|aside|audio|button|caption|col|colgroup|dd|dl|dt|figcaption|figure|footer|form|header"
    "|iframe"
    "|input|label|link|main|meta|nav|option|output|picture|response|result|section|select|source|tbody|textarea"
    "|tfoot|thead|title|video"
)
_NAMES = frozenset(f"{INLINE_TAGS}|{SPACING_TAGS}".split("|"))


def is_html_tag(name: str) -> bool:
    return name.lower() in _NAMES
