"""Sonant, through its library."""

import numpy as np


def speech():
    import sonant

    synthesizer = sonant.Synthesizer()
    return lambda phonemes: synthesizer.synthesize(phonemes=phonemes, voice="af_heart").samples


def package(name_or_path):
    """One model's last output: a package of the store by name, or any by path."""
    import milrun
    from sonant_models import ModelStore

    model = ModelStore().load(name_or_path) if isinstance(name_or_path, str) else milrun.load(name_or_path)
    return lambda feed: [*model.predict(feed).values()][-1].ravel("K")


def clips():
    import sonant

    embedder = sonant.Embedder()
    return lambda paths: np.array([result.embedding for result in embedder.embed_many(paths)])
