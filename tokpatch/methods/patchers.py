"""Patchers that follow a fixed rule."""

from dataclasses import dataclass
from typing import Any, Self

from tokpatch.checks import whole_number
from tokpatch.methods.saveable import Saveable
from tokpatch.plain.cuts import fixed_starts, space_starts
from tokpatch.segmentation import Segmentation
from tokpatch.text import Text, as_bytes


@dataclass(frozen=True)
class FixedPatcher(Saveable):
    """Cut every `size` bytes, as MegaByte does. The last piece may be shorter.

    >>> FixedPatcher(size=4).segment("ten bytes!").starts.tolist()
    [0, 4, 8]
    """

    size: int = 4

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", whole_number("size", self.size, minimum=1))

    def segment(self, text: Text) -> Segmentation:
        """Cut a string or bytes into blocks."""
        data = as_bytes(text)
        return Segmentation(data, fixed_starts(data, min(self.size, len(data) + 1)))

    def _state(self) -> dict[str, Any]:
        return {"size": self.size}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["size"])


@dataclass(frozen=True)
class SpacePatcher(Saveable):
    """Cut after the first space-like byte of each run, as SpaceByte does.

    A byte is space-like unless it is an ASCII letter, an ASCII digit or a UTF-8 continuation byte.
    The first byte of a longer character is space-like, so this rule can cut inside a character.

    >>> SpacePatcher().segment("one, two three").pieces
    [b'one,', b' two ', b'three']
    """

    def segment(self, text: Text) -> Segmentation:
        """Cut a string or bytes by the space rule."""
        data = as_bytes(text)
        return Segmentation(data, space_starts(data))

    def _state(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls()
