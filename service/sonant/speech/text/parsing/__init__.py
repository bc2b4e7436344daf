"""Stage 1: Markdown, HTML and LaTeX become plain runs of text."""
