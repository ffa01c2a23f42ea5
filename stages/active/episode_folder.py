"""The folder through which a person labels one episode's images.

```
query.json     which images were asked for
scores.csv     the same, to read
request/       the images and the model's predictions; also as request.zip
labels/        the user's
skipped.txt    the user's: images that cannot be labelled
```

It appears whole, by one rename, and is only read from then on.
"""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ...core.digests import file_digest
from ...core.errors import UserError, abridge, require
from ...core.files import write_text
from ...core.text import read_lines
from ...datamodules.cvat import read_answers, write_request
from ...datamodules.dataset import Dataset
from ...datamodules.formats import Sample
from ...inference import load_pipeline
from ...reports.tables import write_csv
from ..runner.contract import WaitingForLabels
from .query import QUERY, Query

FORMAT = 1
_REQUEST, _LABELS, _SKIPPED = "request", "labels", "skipped.txt"
_CVAT_FORMATS = {"segmentation": "Segmentation mask 1.1", "classification": "ImageNet 1.0"}
_LISTED = 50


class EpisodeFolder:
    def __init__(self, parent: Path, episode: int, dataset: Dataset) -> None:
        self.path, self._episode, self._dataset = parent / f"episode{episode}", episode, dataset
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
            write_text(draft / QUERY, json.dumps({"format": FORMAT, "images": record}, indent=1))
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

    def read(self, cache: Path, warn: Callable[[str], None]) -> tuple[list[str], dict[str, str]]:
        """The names of the images that were asked for, and the label of each that is not skipped.

        Waits unless all are there.
        """
        record = self._record()
        skipped = self._skipped(record)
        samples = {stem: self._sample(stem, record[stem]) for stem in record if stem not in skipped}
        images = {stem: sample.image for stem, sample in samples.items()}
        folder = self.path / _LABELS
        answers = read_answers(folder, self.path / _REQUEST, images, self._dataset.labels, cache)
        require(not answers.faults, "\n  ".join(["Some labels cannot be used:", *answers.faults]))
        if missing := [f"{stem}.png" for stem in samples if stem not in answers.labels]:
            packed = "".join(f"{path} is still packed. " for path in folder.glob("[!.]*.zip"))
            raise WaitingForLabels(
                f"{len(missing)} of {len(samples)} images have no label, or an empty one: "
                f"{abridge(missing, _LISTED)}. {packed}{self.instructions()} List any that cannot "
                f"be labelled in {self.path / _SKIPPED}."
            )
        if answers.untouched:
            warn(f"these masks are the model's prediction, unchanged: {abridge(answers.untouched)}")
        asked = [entry["name"] for entry in record.values()]
        return asked, {sample.name: answers.labels[stem] for stem, sample in samples.items()}

    def _stem(self, place: int, name: str) -> str:
        """A file name that is unique over all episodes, and that no tool will alter."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name.rpartition("/")[2])[:100]
        return f"{self._episode}-{place:03}-{plain}"

    def _record(self) -> dict[str, dict[str, str]]:
        try:
            return json.loads((self.path / QUERY).read_text(encoding="utf-8"))["images"]
        except (OSError, ValueError, LookupError) as error:
            raise UserError(
                f"Cannot read {self.path / QUERY}, which says what was asked for: {error}. Restore "
                f"it, or move {self.path} away to be asked anew."
            ) from error

    def _skipped(self, record: dict[str, dict[str, str]]) -> set[str]:
        path = self.path / _SKIPPED
        stems = {PurePosixPath(line).stem for line in read_lines(path)} if path.exists() else set()
        strangers = sorted(stems - set(record))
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
