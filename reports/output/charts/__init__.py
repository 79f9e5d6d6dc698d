"""Charts as plain shapes, which the templates write as SVG."""
