"""The folder through which a person labels one episode's images.

```
asked.json     which images were asked for
scores.csv     the same, to read
request/       the images and the model's predictions; also as request.zip
labels/        the user's
skipped.txt    the user's: images that cannot be labelled
accepted.txt   the user's: masks that look unfinished, but are right
```

It appears whole, by one rename, and is only read from then on.
"""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...core.digests import file_digest
from ...core.errors import UserError, abridge, require
from ...core.files import write_text
from ...core.tables import write_csv
from ...core.text import read_lines
from ...datamodules.cvat import Found, Label, read_classes, read_masks, write_request
from ...datamodules.dataset import Dataset
from ...datamodules.formats import Sample
from ...inference import load_pipeline
from ..runner.contract import WaitingForLabels
from .query import Query

FORMAT = 1
_ASKED, _REQUEST, _LABELS = "asked.json", "request", "labels"
_SKIPPED, _ACCEPTED = "skipped.txt", "accepted.txt"
_CVAT_FORMATS = {"segmentation": "Segmentation mask 1.1", "classification": "ImageNet 1.0"}
_MOST_LISTED = 50

Record = dict[str, dict[str, str]]
"""Each requested image's `name` in the dataset and its `sha256`, by its stem in the request."""


class Supplied(NamedTuple):
    sample: Sample
    label: Label


class EpisodeFolder:
    def __init__(self, parent: Path, episode: int, dataset: Dataset, cache: Path) -> None:
        self.path, self._episode = parent / f"episode{episode}", episode
        self._dataset, self._cache = dataset, cache
        self._samples = {sample.name: sample for sample in dataset.samples("train")}

    def instructions(self) -> str:
        return (
            f"Import {self.path / _REQUEST}.zip into a CVAT project as "
            f'"{_CVAT_FORMATS[self._dataset.labels.task]}", and correct the predictions. Unpack '
            f"the export, in the same format, into {self.path / _LABELS}/. Then run the same "
            "command again."
        )

    def ask(self, query: Query, checkpoint: Path) -> None:
        samples = {self._stem(i, name): self._samples[name] for i, name in enumerate(query, 1)}
        record = {
            stem: {"name": sample.name, "sha256": file_digest(sample.image)}
            for stem, sample in samples.items()
        }
        scores = [
            {"file": f"{stem}.png", "image": sample.name, "score": query[sample.name]}
            for stem, sample in samples.items()
        ]
        pipeline = load_pipeline(checkpoint)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self.path.parent) as scratch:
            draft = Path(scratch) / self.path.name
            write_text(draft / _ASKED, json.dumps({"format": FORMAT, "images": record}, indent=1))
            write_csv(scores, draft / "scores.csv")
            write_request(
                draft / _REQUEST,
                {stem: sample.image for stem, sample in samples.items()},
                self._dataset.labels,
                lambda image: pipeline.predict(image[None] / 255)[0],
            )
            shutil.make_archive(str(draft / _REQUEST), "zip", draft / _REQUEST)
            (draft / _LABELS).mkdir()
            try:
                draft.rename(self.path)
            except OSError:  # another run may have asked first
                if not self.path.exists():
                    raise

    def asked(self) -> list[str]:
        return [entry["name"] for entry in self._record().values()]

    def read(
        self, earlier: Mapping[str, Supplied], warn: Callable[[str], None]
    ) -> dict[str, Supplied]:
        """The label of each image that is not skipped, by its stem. Waits unless all are there.

        A project's export holds the `earlier` episodes too, and must agree with them.
        """
        record, skipped = self._record(), self._listed(_SKIPPED)
        samples = {stem: self._sample(stem, record[stem]) for stem in record if stem not in skipped}
        found = self._find(_LABELS, samples | {stem: s.sample for stem, s in earlier.items()})
        for stem, supplied in earlier.items():
            found.add(stem, supplied.label)
        require(not found.faults, "\n  ".join(["Some labels cannot be used:", *found.faults]))
        if missing := [f"{stem}.png" for stem in samples if stem not in found.labels]:
            zips = (self.path / _LABELS).glob("[!.]*.zip")
            raise WaitingForLabels(
                f"{len(missing)} of {len(samples)} images have no label, or an empty one: "
                f"{abridge(missing, _MOST_LISTED)}. "
                + "".join(f"{path} is still packed. " for path in zips)
                + f"{self.instructions()} List any that cannot be labelled in "
                f"{self.path / _SKIPPED}."
            )
        labels = {stem: found.labels[stem] for stem in samples}
        self._doubt(labels, self._find(_REQUEST, samples).labels, warn)
        return {stem: Supplied(samples[stem], label) for stem, label in labels.items()}

    def _doubt(
        self, labels: dict[str, Label], predicted: dict[str, Label], warn: Callable[[str], None]
    ) -> None:
        """A frame that nobody has touched is exported as the prediction, or as background."""
        untouched = [
            s for s, label in labels.items() if label.is_blank or label == predicted.get(s)
        ]
        if self._dataset.labels.task == "classification":
            if untouched and len(untouched) == len(labels):  # a class may well be predicted right
                warn(f"every label in {self.path / _LABELS} is the model's prediction, unchanged.")
        elif doubtful := sorted(set(untouched) - self._listed(_ACCEPTED)):
            raise WaitingForLabels(
                f"These masks in {self.path / _LABELS} are the model's prediction, unchanged, or "
                f"all background: {abridge((f'{s}.png' for s in doubtful), _MOST_LISTED)}. Correct "
                f"them, or if they are right, list them in {self.path / _ACCEPTED}. Then run the "
                "same command again."
            )

    def _find(self, name: str, samples: Mapping[str, Sample]) -> Found:
        folder, request, labels = self.path / name, self.path / _REQUEST, self._dataset.labels
        if labels.task == "classification":
            return read_classes(folder, request, samples, labels)
        images = {stem: sample.image for stem, sample in samples.items()}
        return read_masks(folder, request, images, labels, self._cache)

    def _stem(self, place: int, name: str) -> str:
        """A file name that is unique over all episodes, and that no tool will alter."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name.rpartition("/")[2])[:100]
        return f"{self._episode}-{place:03}-{plain}"

    def _record(self) -> Record:
        path = self.path / _ASKED
        try:
            content = json.loads(path.read_text(encoding="utf-8"))
            require(content["format"] <= FORMAT, f"{path} needs a newer cuebridge. Upgrade it.")
            return content["images"]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise UserError(
                f"Cannot read {path}, which says what was asked for: {error}. Restore it, or move "
                f"{self.path} away to be asked anew."
            ) from error

    def _listed(self, name: str) -> set[str]:
        path = self.path / name
        stems = {PurePosixPath(line).stem for line in read_lines(path)} if path.exists() else set()
        strangers = sorted(stems - set(self._record()))
        require(
            not strangers,
            f"{path} names {abridge(strangers)}, which this episode did not ask for. Use the file "
            "names in scores.csv, one a line.",
        )
        return stems

    def _sample(self, stem: str, entry: dict[str, str]) -> Sample:
        sample = self._samples.get(entry["name"])
        if sample is None or file_digest(sample.image) != entry["sha256"]:
            raise UserError(
                f"{self.path} asked for {entry['name']}, which has since changed or left "
                f"{self._dataset.folder}. Restore it, or list {stem} in {self.path / _SKIPPED}. "
                "For another dataset, set another folder."
            )
        return sample
