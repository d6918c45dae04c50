"""Stepping one body or many, sensing them and pushing them."""
