"""Writing a split of the texture dataset, in the layout that `Folder` reads."""

import shutil
from pathlib import Path

from ....core.threads import in_threads
from ...formats.files import write_png
from .pool import TexturePool


def write_texture_split(pool: TexturePool, folder: Path) -> None:
    """Write the diagrams that `folder` lacks, and then delete the pool's mosaics."""
    from .voronoi import draw_diagram  # Numba is slow to import

    def write(name: str) -> None:
        image, mask = draw_diagram(pool, pool.rng("diagram", name))
        write_png(folder / "masks" / name, mask)
        write_png(folder / "images" / name, image)

    def is_written(name: str) -> bool:
        return all((folder / part / name).exists() for part in ("images", "masks"))

    names = [f"{index:06}.png" for index in range(len(pool.frames) * pool.texture.per_image)]
    if missing := [name for name in names if not is_written(name)]:
        pool.fill()
        title, done = f"{pool.title}: diagrams", len(names) - len(missing)
        in_threads(write, missing, title=title, done=done)
    shutil.rmtree(pool.folder, ignore_errors=True)
