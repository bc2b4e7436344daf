"""The last layers of both encoders."""

from coremltools.converters.mil import Builder as mb

from sonant_models.builder.layers import linear
from sonant_models.builder.weights import Var, Weights


def projection(w: Weights, x: Var) -> Var:
    """Project an encoder's output into the embedding space that sounds and texts share."""
    return linear(w / "linear2", mb.relu(x=linear(w / "linear1", x)))
