"""Compute the vectors that ship with the built-in vocabulary. Run it when its sounds or CLAP change."""

from sonant import Settings
from sonant.sound.encoder import Encoder
from sonant.sound.results import finish
from sonant.sound.vocabulary import vectors

encoder = Encoder(Settings(backend="milrun", precision="float32"))
data = finish(vectors.compute(encoder))
for old in vectors.SHIPPED.glob("*.f16"):
    old.unlink()
(vectors.SHIPPED / vectors.file_name(encoder)).write_bytes(data)
