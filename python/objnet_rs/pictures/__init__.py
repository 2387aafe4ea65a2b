"""Decoding pictures, their pages and their masks."""
