"""A pydicom plugin that decodes JPEG with libjpeg-turbo. Its own for lossless and 12-bit JPEG is under the GPL."""

from functools import cache

from pydicom.pixels.decoders.base import DecodeRunner, get_decoder
from pydicom.uid import UID, JPEGTransferSyntaxes

_NAME = "imagecodecs"


@cache
def plugin_for(syntax: UID) -> str:
    """Empty where pydicom may choose."""
    if syntax not in JPEGTransferSyntaxes:
        return ""
    get_decoder(syntax).add_plugin(_NAME, (__name__, decode_frame.__name__))
    return _NAME


def is_available(syntax: str) -> bool:
    return syntax in JPEGTransferSyntaxes


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    from imagecodecs import jpeg8_decode

    if b"\xff\xd9" not in encoded[-16:]:  # libjpeg would make up the rest
        raise ValueError("the JPEG stream is cut short")
    return bytes(jpeg8_decode(encoded).astype(f"<u{runner.bits_allocated // 8}").tobytes())
