"""From events to words and pictures."""
