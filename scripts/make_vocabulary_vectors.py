"""Compute the vectors that ship with the built-in vocabulary. Run it when its sounds or CLAP change."""

from sonant import Settings
from sonant.jobs import Job
from sonant.sound.encoder import Encoder
from sonant.sound.vocabulary import vectors

encoder = Encoder(Settings(backend="milrun", precision="float32"))
data = Job([], vectors.compute(encoder)).result()
for old in vectors.SHIPPED.glob("*.f16"):
    old.unlink()
(vectors.SHIPPED / vectors.file_name(encoder)).write_bytes(data)
