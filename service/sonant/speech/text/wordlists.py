"""Short ways to write down many words."""


def word_list(words: str) -> list[str]:
    return words.split()


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def table(entries: str) -> dict[str, str]:
    """`key=value` entries, between semicolons or on lines. Keys parted by spaces share their value."""
    pairs = (entry.strip().rpartition("=") for entry in entries.replace("\n", ";").split(";"))
    return {key: value for keys, _, value in pairs for key in keys.split()}
