"""What a model needs in order to be saved. The format itself, in `storage.py`, loads on first use."""

import os
from abc import ABC, abstractmethod
from typing import Any, Self


class Saveable(ABC):
    """A model that can describe itself as JSON values, bytes, arrays and other models."""

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """Dictionary keys are fixed names, never the user's text. Tuples come back as lists."""

    @classmethod
    @abstractmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild the model, trusting nothing: a kernel does not check its indices."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `tokpatch.load` reads. The write is atomic."""
        from tokpatch.files import write_atomically
        from tokpatch.methods.storage import to_json

        write_atomically(path, to_json(self))
