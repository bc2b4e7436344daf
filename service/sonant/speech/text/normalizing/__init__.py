"""Stage 3: rules turn numbers, dates, signs and abbreviations into words."""
