"""Trains a model from data into a folder."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from clipcore.atomic import replacing
from clipcore.checkpoints import hub
from clipcore.checkpoints.download import DownloadProgress, fetched
from clipcore.checkpoints.saving import save_model, write_json
from clipcore.errors import UsageError
from clipcore.folders import user_path
from clipcore.inputs.files import PathLike
from clipcore.runtime import devices
from clipcore.runtime.backend import is_out_of_memory, keep_freed_memory
from clipcore.runtime.model import several
from clipcore.runtime.options import check_device, check_precision
from clipcore.training import picture, starts, workspace
from clipcore.training.dataset import Dataset, Numbers, read_images, read_texts
from clipcore.training.errors import TrainingError
from clipcore.training.examples import Examples, read_examples
from clipcore.training.held_out import HeldOut, split
from clipcore.training.learner import LastBlocksLearner, Learner, mixed_precision
from clipcore.training.loop import Diverged, Loop, Plan
from clipcore.training.presets import FINE_TUNED_BLOCKS, PRESETS
from clipcore.training.progress import Progress, Stage
from clipcore.training.records import HeldOutScores, Settings, TrainingResult
from clipcore.training.workspace import Workspace

log = logging.getLogger(__name__)

_FEWEST_FOR_A_LINE = 50  # Images from which to tell where matches end.


def train(
    data: PathLike,
    out: PathLike,
    *,
    preset: str | None = None,
    start_from: PathLike | None = None,
    templates: Iterable[str] | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    blocks: int | None = None,
    blend: float = 0.0,
    held_out: float = 0.1,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    progress: Progress | None = None,
    download_progress: Callable[[DownloadProgress], None] | None = None,
) -> TrainingResult:
    """Train a `preset` from scratch, or fine-tune `start_from`, and save the model in `out`.

    `data` is a captions file, or a folder with one subfolder per label. With neither a preset
    nor a model, the default model is fine-tuned. `blend` is the share of the starting weights
    in the saved ones. `progress` may raise to stop the run, and the same call resumes it.
    """
    if preset is None and start_from is None:
        start_from = hub.DEFAULT_MODEL
    settings = Settings(
        preset=preset and preset.lower(),
        start_from=None if start_from is None else hub.canonical(start_from),
        templates=tuple(several(templates)) if templates else None,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        blocks=blocks,
        blend=blend,
        held_out=held_out,
        seed=seed,
    )
    device = devices.choose(check_device(str(device))).device
    dtype = torch.float32 if check_precision(precision) == "float32" else mixed_precision(device)
    data, out = user_path(data).absolute(), user_path(out).absolute()
    if out.resolve().is_relative_to(data.resolve()):
        raise UsageError(f"{out} would count as a label of {data}. Choose a folder outside it.")
    examples = read_examples(data, settings.templates, from_scratch=preset is not None)
    _check_variety(range(len(examples.captions)))
    design = PRESETS.get(str(settings.preset))
    with (
        workspace.open_workspace(out, settings) as folder,
        _torch_for_a_run(seed, design.threads if design else None),
    ):
        if design:
            start = starts.untrained(design, chain(*examples.wordings), folder.scratch, device)
        else:
            source = fetched(str(settings.start_from), download_progress)
            start = starts.pretrained(source, device)
        return _Run(settings, examples, start, dtype, folder, progress).finish()


@contextmanager
def _torch_for_a_run(seed: int, threads: int | None) -> Iterator[None]:
    """The caller gets its threads and its random state back."""
    usual = torch.get_num_threads()
    keep_freed_memory()
    try:
        torch.set_num_threads(threads or usual)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed % 2**63)
            yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise TrainingError("Training ran out of memory. Use a smaller batch size.") from error
    finally:
        torch.set_num_threads(usual)


class _Run:
    """Making one reads the data, and `finish` does the training."""

    def __init__(
        self,
        settings: Settings,
        examples: Examples,
        start: starts.Start,
        dtype: torch.dtype,
        folder: Workspace,
        progress: Progress | None,
    ) -> None:
        self._settings, self._examples, self._start = settings, examples, start
        self._folder, self._progress = folder, progress
        self._learner = Learner(start.network, start.preprocessing, dtype)
        if settings.start_from:
            blocks = FINE_TUNED_BLOCKS if settings.blocks is None else settings.blocks
            self._learner = LastBlocksLearner(start.network, start.preprocessing, dtype, blocks)
        self._dataset = self._read()
        captions, labelled = self._dataset.images.captions, examples.labelled
        images, self._held = split(captions, settings.held_out, settings.seed, labelled=labelled)
        if len(images) < 2:
            raise TrainingError("Training needs at least two different images.")
        _check_variety(chain.from_iterable(captions[image] for image in images))
        self._held_out = HeldOut(self._dataset, self._held, labelled=labelled)
        self._plan = self._make_plan(images)
        folder.check_inputs(self._digest())

    def finish(self) -> TrainingResult:
        folder, plan, blend = self._folder, self._plan, self._settings.blend
        weights = list(self._learner.weights().values())
        originals = [weight.detach().clone() for weight in weights] if blend else []
        loop = Loop(self._dataset, self._held_out, plan, folder)
        if folder.resumable:
            loop.restore()
            log.warning("Going on from step %s of %s.", f"{loop.step:,}", f"{plan.steps:,}")
        try:
            loop.run(Stage("Training", self._progress, loop.step))
        except Diverged:
            raise self._keep_last_good(loop) from None
        with torch.no_grad():
            for weight, original in zip(weights, originals, strict=False):
                weight.lerp_(original, blend)
        before = loop.history.epochs[0]["held_out"]
        result = TrainingResult(
            folder=str(folder.folder),
            images=len(plan.images),
            held_out=len(self._held),
            epochs=plan.epochs,
            steps=plan.steps,
            arithmetic=str(self._learner.dtype).removeprefix("torch."),
            before=HeldOutScores(**before) if before else None,
            after=self._held_out.scores(),
            unreadable=self._dataset.images.unreadable,
        )
        self._save(result, loop.history)
        return result

    def _read(self) -> Dataset:
        examples, learner, rows = self._examples, self._learner, self._folder.rows
        tokenizer, context = self._start.tokenizer(), learner.network.config.max_text_len
        if cut := sum(tokenizer.count(some[0]) > context for some in examples.wordings):
            log.warning(f"Texts cut to the model's context of {context} tokens: {cut:,}.")
        steps, report = self._start.preprocessing, Stage("Reading images", self._progress)
        images = read_images(examples, steps, learner, rows(len(examples.images)), report)
        for file in images.unreadable:
            log.warning("%s It is left out.", file)
        fronts = rows(sum(map(len, examples.wordings)))
        report = Stage("Reading texts", self._progress)
        texts = read_texts(examples.wordings, tokenizer, learner, fronts, report)
        return Dataset(images, texts, learner)

    def _make_plan(self, images: Numbers) -> Plan:
        settings, defaults = self._settings, self._start.defaults
        batches = math.ceil(len(images) / (settings.batch_size or defaults.batch_size))
        batches = min(batches, len(images) // 2)  # A lone image has nothing to be told from.
        epochs = settings.epochs or defaults.epochs_for(batches)
        rate = settings.learning_rate or defaults.learning_rate
        return Plan(images, epochs, batches, rate, settings.seed)

    def _digest(self) -> str:
        digest = hashlib.sha256(self._dataset.images.digest.encode())
        digest.update(self._dataset.texts.tokens.numpy().data)
        for weight in self._learner.weights().values():
            digest.update(np.atleast_1d(weight.detach().cpu().numpy()).data)
        return digest.hexdigest()

    def _save(self, result: TrainingResult, history: workspace.History) -> None:
        out, steps = self._folder.folder, self._start.preprocessing
        shown = self._held if len(self._held) > 1 else self._plan.images
        matrix = picture.sample(self._dataset, shown, self._examples.captions, steps)
        with replacing(out / workspace.PICTURE) as part:
            picture.draw(history, matrix, held_out=shown is self._held).save(part, "PNG")
        summary = {"version": workspace.VERSION, "settings": asdict(self._settings)}
        scores = {k: v for k, v in asdict(result).items() if k not in ("folder", "unreadable")}
        write_json(out / workspace.SUMMARY, summary | scores)
        self._save_model(out)
        self._folder.finish()

    def _save_model(self, folder: Path) -> None:
        start, line = self._start, None
        if start.narrow:
            images = self._held
            if len(images) < _FEWEST_FOR_A_LINE:
                images = np.concatenate([images, self._plan.batches(0)[0]])
            line = HeldOut(self._dataset, images, labelled=self._examples.labelled).match_cosine()
        save_model(folder, start.network, start.preprocessing, start.tokenizer_folder, line)

    def _keep_last_good(self, loop: Loop) -> TrainingError:
        if not self._folder.resumable:
            return TrainingError("The starting model's loss is not finite. Check its weights.")
        failed_at, kept = loop.step, self._folder.folder / workspace.LAST_GOOD
        loop.restore()
        self._save_model(kept)
        return TrainingError(
            f"The loss was not finite after step {failed_at:,}, so training stopped. The last good "
            f"checkpoint, from step {loop.step:,}, is kept as a model in {kept}. Train into "
            f"another folder with a learning rate below {self._plan.learning_rate:g}."
        )


def _check_variety(captions: Iterable[int]) -> None:
    if len(set(captions)) < 2:
        raise TrainingError(
            "Training needs readable images of at least two different labels or captions, "
            "since it learns by telling them apart."
        )
