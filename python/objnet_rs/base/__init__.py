"""Argument checks, OpenCV, threads and executors, and safe writing."""
