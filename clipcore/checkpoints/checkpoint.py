"""A model on disk, checked against its own config."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from clipcore.checkpoints import fingerprints, huggingface, layout, names, open_clip
from clipcore.checkpoints.weights import open_weights
from clipcore.errors import CheckpointError
from clipcore.model.clip import CLIP
from clipcore.model.config import CLIPConfig
from clipcore.model.preprocessing import Preprocessing

_TOKEN_TABLE = "text.tokens.weight"
# Early rounding is magnified by every block after it. These layers are under 1% of the work.
_ALWAYS_FLOAT32 = ("image.patches", "image.class", "image.positions", "image.first_norm", "logit_")


class Checkpoint:
    """Opening one reads no weights, but refuses any missing, extra or misshapen tensor."""

    def __init__(self, folder: Path) -> None:
        files = layout.weight_files(folder)
        self.folder = folder
        self._layout = layout.layout_of(layout.names_in(folder))
        reader = open_clip if self._layout is layout.OPEN_CLIP else huggingface
        self.config: CLIPConfig = reader.read_config(folder / self._layout.config)
        self.preprocessing: Preprocessing = reader.read_preprocessing(folder, self.config)
        self.fingerprint = fingerprints.of_files(folder)
        self._stored = open_weights(files)
        # The cosine from which a text fits an image, for a model that was trained from scratch.
        # It knows no everyday subjects, so its scores for those don't show what chance is.
        self.match_cosine = None if reader is open_clip else huggingface.read_match_cosine(folder)
        source_of: Callable[..., names.Source] = names.in_hugging_face
        if reader is open_clip:
            apart = any(name.startswith("text.") for name in self._stored)
            source_of = partial(names.in_open_clip, text_prefix="text." if apart else "")
        else:
            huggingface.check_vocabulary(folder)
        self._sources = {
            name: source_of(name, tuple(tensor.shape), self.config)
            for name, tensor in self._skeleton().state_dict().items()
        }
        self._check()

    def network(self, device: str = "cpu", dtype: torch.dtype = torch.float32) -> CLIP:
        """Build the network for inference. It takes float32 images, whatever `dtype` is.

        Its token table stays in the file, on the CPU.
        """
        network = self._skeleton()
        state, wide = {}, [*_ALWAYS_FLOAT32]
        if dtype == torch.bfloat16 and self.config.image.layers > 1:
            # It costs 8%, and lifts the worst of 800 photos from a cosine of 0.997 to 0.999.
            wide.append("image.blocks.0.")
            # In bf16 these would round one way or another with the size of the batch.
            wide += ["image.last_norm", "image.head"]
        for name, empty in network.state_dict().items():
            source = self._sources[name]
            if name == _TOKEN_TABLE:
                state[name] = self._stored[source.names[0]].map()
            else:
                kept = torch.float32 if name.startswith(tuple(wide)) else dtype
                state[name] = self._read(source, kept).reshape(empty.shape).to(device)
        network.load_state_dict(state, assign=True)
        return network.eval().requires_grad_(False)

    def image_fingerprint(self) -> str:
        """Names what decides an image's vector, wherever and however the weights are stored."""
        if known := fingerprints.recall(self.fingerprint):
            return known
        config, steps = self.config, self.preprocessing
        # Libraries store this, so nothing may be added that leaves the vectors as they were.
        tower = (config.image.heads, config.image.activation, config.image.norm_eps)
        pixels = (
            steps.size,
            steps.resize,
            steps.resample,
            [f"{v:.4f}" for v in steps.mean + steps.std],
        )
        digest = hashlib.sha256(repr((tower, pixels)).encode())
        for name, source in self._sources.items():
            if name.startswith("image."):
                digest.update(self._read(source, torch.float32).contiguous().numpy().data)
        if fingerprints.of_files(self.folder) != self.fingerprint:
            raise CheckpointError(f"The model in {self.folder} has changed. Load it again.")
        return fingerprints.remember(self.fingerprint, digest.hexdigest()[:32])

    def _skeleton(self) -> CLIP:
        with torch.device("meta"):
            return CLIP(self.config)

    def _read(self, source: names.Source, dtype: torch.dtype) -> Tensor:
        parts = [self._stored[name].read().to(dtype) for name in source.names]
        tensor = torch.cat(parts) if len(parts) > 1 else parts[0]
        if source.transposed:
            return tensor.T.contiguous()
        return tensor[source.rows] if source.rows else tensor

    def _check(self) -> None:
        wanted = {name: source.shape for source in self._sources.values() for name in source.names}
        faults = [f"{name} is missing" for name in wanted if name not in self._stored]
        for name, stored in self._stored.items():
            if name not in wanted:
                if not names.is_derived(name):
                    faults.append(f"{name} is not part of this architecture")
            # A single number is stored with the shape () or (1,).
            elif (stored.shape or (1,)) != (wanted[name] or (1,)):
                faults.append(f"{name} has the shape {stored.shape} instead of {wanted[name]}")
        if faults:
            more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
            raise CheckpointError(
                f"The weights in {self.folder} don't fit its {self._layout.config}: "
                f"{'; '.join(faults[:3])}{more}. Use weights and config of the same model."
            )
