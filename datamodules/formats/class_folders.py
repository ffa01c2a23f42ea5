"""Classification datasets with a folder per class."""

from pathlib import Path

from .base import SPLITS, Format, Sample
from .listing import images_by_stem, subfolders


class ClassFolders(Format):
    """`<split>/<class>/<image>`. Images directly in `train/` have no label."""

    task = "classification"

    def class_names(self, folder: Path) -> list[str]:
        return sorted({path.name for split in SPLITS for path in subfolders(folder / split)})

    def samples(self, folder: Path, split: str) -> list[Sample]:
        unlabelled = [Sample(name, path) for name, path in images_by_stem(folder / split).items()]
        return unlabelled + [
            Sample(f"{class_folder.name}/{name}", image, class_folder.name)
            for class_folder in subfolders(folder / split)
            for name, image in images_by_stem(class_folder).items()
        ]
