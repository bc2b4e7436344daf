"""Each language's own rules, words and sounds."""
