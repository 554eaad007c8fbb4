"""Turns text into the token ids that a checkpoint's text tower reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors

from clipcore.errors import CheckpointError, describe
from clipcore.inputs.cleaning import clean
from clipcore.model.config import CLIPConfig
from clipcore.model.preprocessing import TextCleaning

CLIP_START, CLIP_END = "<|startoftext|>", "<|endoftext|>"
_CLIP_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
_FULL_VOCABULARY = 30_000


@dataclass(frozen=True)
class _Vocabulary:
    encode: Callable[[str], list[int]]  # With the start and end tokens.
    size: int
    # Gemma's vocabulary, the one with <bos>, pads with <pad>. The others repeat the end token.
    pad: int | None


class Tokenizer:
    def __init__(self, folder: Path, config: CLIPConfig, cleaning: TextCleaning) -> None:
        self._config = config
        self._cleaning = cleaning
        try:
            self._vocabulary = _open(folder, config)
            self._end = self._vocabulary.encode("")[-1]
        except Exception as error:  # `tokenizers` raises nothing more specific.
            raise CheckpointError(
                f"The tokenizer in {folder} can't be read ({describe(error)}). "
                "Copy or download the model again."
            ) from error
        if fault := self._misfit():
            raise CheckpointError(
                f"The tokenizer in {folder} belongs to another model: {fault}. Use the model's own."
            )

    def count(self, text: str) -> int:
        """The tokens that `text` needs, which may be more than the model's context."""
        return len(self._whole(text))

    def encode(self, text: str) -> list[int]:
        """Ids without padding. A text past the context is cut, and keeps its end token."""
        return [*self._whole(text)[:-1][: self._config.max_text_len - 1], self._end]

    def pad(self, encoded: Sequence[list[int]]) -> list[list[int]]:
        """Pad to the full context, or only to the longest if the model ignores padding."""
        config, pad = self._config, self._vocabulary.pad
        length = config.max_text_len if config.needs_padding else max(map(len, encoded))
        return [ids + [self._end if pad is None else pad] * (length - len(ids)) for ids in encoded]

    def _misfit(self) -> str | None:
        config, size = self._config, self._vocabulary.size
        # A table may have rows to spare, but a full vocabulary that leaves many is not its own.
        if size > config.vocab_size or _FULL_VOCABULARY <= size < 0.9 * config.vocab_size:
            return f"it has {size:,} tokens, and the model {config.vocab_size:,}"
        if config.end_token not in (None, self._end):
            return f"it ends a text with token {self._end}, and the model with {config.end_token}"
        if config.text_readout == "highest_token" and max(self._whole("a photo")) != self._end:
            return "the model needs its end token to be the highest"
        return None

    def _whole(self, text: str) -> list[int]:
        return self._vocabulary.encode(clean(text, self._cleaning))


def _open(folder: Path, config: CLIPConfig) -> _Vocabulary:
    full = folder / "tokenizer.json"
    # SigLIP 2's SentencePiece file gives the ids of its tokenizer.json, and loads in 0.06 s
    # instead of 1.5 s and 400 MB. If its size is off, tokens were added that it lacks.
    if (pieces := folder / "tokenizer.model").is_file():
        vocabulary = _sentencepiece(pieces)
        if vocabulary.size == config.vocab_size or not full.is_file():
            return vocabulary
    if full.is_file():
        return _wrap(tokenizers.Tokenizer.from_file(str(full)))
    if (pieces := folder / "spiece.model").is_file():
        return _sentencepiece(pieces)
    return _wrap(_clip_from_merges(folder))


def _sentencepiece(path: Path) -> _Vocabulary:
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
    pad = pieces.pad_id() if pieces.bos_id() >= 0 and pieces.pad_id() >= 0 else None
    return _Vocabulary(lambda text: [*pieces.encode(text), pieces.eos_id()], len(pieces), pad)


def _wrap(tokenizer: tokenizers.Tokenizer) -> _Vocabulary:
    pad = tokenizer.token_to_id("<pad>") if tokenizer.token_to_id("<bos>") is not None else None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A typed "<eos>" is text like any other.
    # open_clip's SigLIP comes with T5's tokenizer, whose last 100 markers it has no rows for.
    added, size = tokenizer.get_added_tokens_decoder(), tokenizer.get_vocab_size()
    while size - 1 in added and added[size - 1].content.startswith("<extra_id_"):
        size -= 1
    return _Vocabulary(lambda text: [i for i in tokenizer.encode(text).ids if i < size], size, pad)


def _clip_from_merges(folder: Path) -> tokenizers.Tokenizer:
    """CLIP's byte-pair tokenizer, for checkpoints from before tokenizer.json."""
    files = str(folder / "vocab.json"), str(folder / "merges.txt")
    tokenizer = tokenizers.Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(tokenizers.Regex(_CLIP_WORDS), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False),
        ]
    )
    mark_start_and_end(tokenizer)
    return tokenizer


def mark_start_and_end(tokenizer: tokenizers.Tokenizer) -> None:
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{CLIP_START} $A {CLIP_END}",
        special_tokens=[(name, tokenizer.token_to_id(name)) for name in (CLIP_START, CLIP_END)],
    )
