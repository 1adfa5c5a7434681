"""An attached image, as a data URL that every provider takes."""

import base64
import io

from PIL import Image, ImageOps

from deep_researcher.errors import SettingsError

MAX_BYTES = 10_000_000
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1568  # providers scale a larger image down, or refuse it


def data_url(data: bytes) -> str:
    """Encoded anew: not all providers read WEBP and GIF, and a photo's location stays here."""
    if len(data) > MAX_BYTES:
        raise SettingsError(f"The image is larger than {MAX_BYTES // 10**6} MB. Scale it down.")
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "WEBP", "GIF"]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            kind = "jpeg" if image.format in ("JPEG", "MPO") else "png"
            upright = ImageOps.exif_transpose(image).convert("RGB" if kind == "jpeg" else "RGBA")
    except Image.DecompressionBombError as error:
        raise SettingsError("The image has more than 50 million pixels. Scale it down.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise SettingsError(
            "That is no readable image. Attach a JPEG, PNG, WEBP or GIF."
        ) from error
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright.save(encoded := io.BytesIO(), kind, quality=90)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"
