"""Addresses of pages and mail, paths and file names: what they look like, in any language."""

import re

from sonant.speech.text.symbols import SYMBOL_NAMES
from sonant.speech.text.wordlists import table

ADDRESS_MARKS = SYMBOL_NAMES | table(".=dot; -=dash; _=underscore; :=colon; ?=question mark; ~=tilde")
_ENDINGS = (
    "com|org|net|edu|gov|int|mil|info|biz|io|ai|co|app|dev|me|tv|ly|xyz|us|uk|ca|au|nz|de|fr|es|it|pt|br|in|jp|cn|eu|mx"
    "|txt|md|pdf|docx?|xlsx?|csv|tsv|json|ya?ml|toml|xml|html?|css|js|ts|py|rs|sh|cpp|zip|gz|exe|png|jpe?g|gif|svg"
    "|mp[34]|wav|ogg|log|ini|cfg"
)
_ADDRESS = rf"""(?i:[a-z]{{2,9}}://|www\.|mailto:).+ | [\w.+'%-]++@[\w-]++\.[\w.-]+
    | [\w-]++(?:\.[\w-]+)*\.(?:{_ENDINGS}|COM|ORG|NET)(?:[:/?].*)?
    | (?:localhost|\d{{1,3}}(?:\.\d{{1,3}}){{3}})[:/].+ | (?:(?:~|\.\.?)?/|[A-Z]:\\)[\w.].*"""
_SCHEME = r"(?i)^(?:https?://|mailto:)"


def address_parts(text: str) -> list[str] | None:
    """An address's words, numbers and marks, without its http://. None if it is no address."""
    if not re.fullmatch(_ADDRESS, text, re.VERBOSE):
        return None
    return re.findall(r"[^\W\d_]+|\d+|[-.@/_:?=&#~+%\\]", re.sub(_SCHEME, "", text).replace("__", ""))
