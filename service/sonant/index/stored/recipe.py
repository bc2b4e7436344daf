"""How an index's vectors were made, and how they are stored."""

from dataclasses import dataclass

from sonant.errors import InvalidInput

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Recipe:
    model: str
    hop: float

    def check_model(self, in_use: str) -> None:
        if self.model != in_use:
            raise InvalidInput(
                f"The index holds vectors of the model {self.model}, which cannot be compared with those of "
                f"{in_use}. Build a new index in another folder."
            )

    def check_hop(self, wanted: float | None) -> None:
        if wanted not in (None, self.hop):
            raise InvalidInput(f"The index has a hop of {self.hop:g} s. For another, build a new index.")
