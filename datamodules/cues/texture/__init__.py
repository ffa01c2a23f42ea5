"""The texture dataset (Mütze, section 5.3.2): a segmentation task that shape cannot solve."""

from .dataset import write_texture_split
from .pool import TexturePool
from .settings import Texture

__all__ = ["Texture", "TexturePool", "write_texture_split"]
