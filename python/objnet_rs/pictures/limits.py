"""The largest picture that is read."""

#: The most pixels in a picture.
MAX_PIXELS = 250_000_000
#: JPEG's own limit, in pixels.
MAX_SIDE = 65_535


def check_size(width: int, height: int) -> None:
    """Refuses a picture with no pixel, or with too many."""
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(
            f"{width} x {height} px is outside the limits: "
            f"1 to {MAX_SIDE} px a side, and {MAX_PIXELS // 10**6} megapixels"
        )
