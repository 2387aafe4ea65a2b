"""Screening figures for regions whose very pixels appear twice."""
