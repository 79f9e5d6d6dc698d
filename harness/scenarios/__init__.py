"""Skin, readback and draw, each written once, with their verification and sampling."""
