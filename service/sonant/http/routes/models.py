"""The packages themselves: what there is, and any one of them on its raw inputs."""

from typing import Annotated, BinaryIO

from fastapi import APIRouter, Path
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from sonant import limits
from sonant.errors import NotFound
from sonant.http.bodies import open_upload, upload_schema
from sonant.http.dependencies import AppService, RequestTurns
from sonant.http.npz import read_npz, write_npz
from sonant_models import ModelStore
from sonant_models.signature import accept
from sonant_models.store import Status

NPZ = "application/octet-stream"

router = APIRouter(tags=["models"])


class ModelList(BaseModel):
    backend: str
    models: list[Status]


@router.get("/models")
async def list_models(service: AppService) -> ModelList:
    """Each package's state and signature and, once it is loaded, what it runs on. It builds nothing."""
    return ModelList(backend=service.store.backend, models=await run_in_threadpool(service.store.status))


@router.post(
    "/models/{name}/predict",
    response_class=Response,
    responses={200: {"content": {NPZ: {}}, "description": "The outputs, as an .npz file."}},
    openapi_extra=upload_schema(),
)
async def predict(
    name: Annotated[str, Path(examples=["clap_audio"])],
    request: Request,
    service: AppService,
    turns: RequestTurns,
) -> Response:
    """Run one package on its inputs, sent as an .npz file."""
    store = service.store
    if name not in store.packages:
        raise NotFound(f"There is no model {name[:80]!r}. The models are {', '.join(store.packages)}.")
    async with open_upload(request, limits.MAX_TENSOR_BYTES + limits.MIB) as upload:
        await turns.wait_for(name)
        return Response(await turns.run(_predict, store, name, upload.file), media_type=NPZ)


def _predict(store: ModelStore, name: str, file: BinaryIO) -> memoryview:
    inputs = accept(store.package(name), read_npz(file))
    return write_npz(store.load(name).predict(inputs))
