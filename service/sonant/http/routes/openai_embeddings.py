"""Text vectors in OpenAI's protocol."""

import base64
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import Response

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.http.dependencies import AppEmbedder, RequestTurns
from sonant.http.streams import json_response
from sonant.sound.results import DIMENSIONS, Vector

router = APIRouter(tags=["openai"])


class EmbeddingsRequest(BaseModel):
    input: Annotated[str | list[str] | list[int] | list[list[int]], Field(examples=["a dog barking"])]
    model: str | None = Field(None, description="Any name: CLAP answers, and the reply names it.")
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = Field(None, description=f"Only {DIMENSIONS}.")
    modality: Literal["text"] = Field("text", description="For audio, use /embed.")

    def texts(self) -> list[str]:
        given = [self.input] if isinstance(self.input, str) else self.input
        texts = [text for text in given if isinstance(text, str)]
        if len(texts) < len(given):
            raise InvalidInput(
                "input holds token ids, which mean nothing to CLAP. Send the texts as strings "
                "(in LangChain, set check_embedding_ctx_length=False)."
            )
        if not texts:
            raise InvalidInput("input is empty. Send a string or a list of strings.")
        if len(texts) > limits.MAX_TEXTS:
            raise LimitExceeded(f"input has {len(texts):,} texts and the limit is {limits.MAX_TEXTS:,}.")
        return texts


class EmbeddingItem(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class EmbeddingsUsage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class EmbeddingsResponse(BaseModel):
    object: Literal["list"] = "list"
    data: list[EmbeddingItem]
    model: str
    usage: EmbeddingsUsage


@router.post("/v1/embeddings", response_model=EmbeddingsResponse)
async def create_embeddings(
    request: EmbeddingsRequest, embedder: AppEmbedder, turns: RequestTurns
) -> Response:
    """CLAP's vectors of texts, for OpenAI's clients."""
    if request.dimensions not in (None, DIMENSIONS):
        raise InvalidInput(f"CLAP's vectors have {DIMENSIONS} dimensions and cannot be shortened.")
    texts = request.texts()
    vectors, tokens = await turns.result(embedder.text_job(texts).collected(lambda *both: both))

    def encode(vector: Vector) -> list[float] | str:
        if request.encoding_format == "base64":
            return base64.b64encode(vector.astype("<f4").tobytes()).decode()
        return list(vector.tolist())

    data = (EmbeddingItem(index=index, embedding=encode(vector)) for index, vector in enumerate(vectors))
    usage = EmbeddingsUsage(prompt_tokens=tokens, total_tokens=tokens)
    return await json_response(
        turns, {"object": "list", "data": data, "model": embedder.model, "usage": usage}
    )
