"""HTML, charts, the terminal, CSV and Markdown."""
