"""The packages themselves: what there is, and any one of them on its raw inputs."""

from typing import Annotated, BinaryIO

from fastapi import APIRouter, Path
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from sonant import limits
from sonant.http.bodies import open_upload, upload_schema
from sonant.http.dependencies import AppService, RequestTurns
from sonant.http.npz import read_npz, write_npz
from sonant_models import ModelStore, Status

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
    store.package(name)  # an unknown name is refused before the upload
    async with open_upload(request, limits.MAX_TENSOR_BYTES + limits.MIB) as upload:
        await turns.wait_for(name)
        return Response(await turns.run(_predict, store, name, upload.file), media_type=NPZ)


def _predict(store: ModelStore, name: str, file: BinaryIO) -> memoryview:
    return write_npz(store.predict(name, read_npz(file)))
