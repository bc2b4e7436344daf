"""The HTTP service. Routes only translate; the work is done by `Embedder` and `Synthesizer`."""
