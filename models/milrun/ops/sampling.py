"""Reading images at given coordinates, and choosing among boxes."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Int, Real, choose, op
from milrun.ops.resizing import interpolate, sample_points

# Whether a box is a centre and a size, and whether its width comes first.
BOX_MODES = {
    "corners_height_first": (False, False),
    "corners_width_first": (False, True),
    "center_size_height_first": (True, False),
    "center_size_width_first": (True, True),
}


def _corners(boxes: Array, mode: str) -> Array:
    """[box, start or end, row or column]."""
    centred, width_first = choose("box_coordinate_mode", mode, BOX_MODES)
    pairs = boxes.reshape(-1, 2, 2).astype(np.float32)[..., :: -1 if width_first else 1]
    return pairs[:, :1] + pairs[:, 1:] * [[-0.5], [0.5]] if centred else pairs


def _mirror(points: Array, low: float, high: float) -> Array:
    return high - np.abs((points - low) % (2 * (high - low) or 1) - (high - low))


def _pixels(points: Array, size: int, coordinates_mode: str, padding_mode: str, align_corners: Flag) -> Array:
    """One axis of the coordinates, in pixels, folded into the image as the padding says."""
    scales = {"unnormalized": None, "normalized_zero_to_one": (0, 1), "normalized_minus_one_to_one": (1, 2)}
    if scale := choose("coordinates_mode", coordinates_mode, scales):
        unit = (points + scale[0]) / scale[1]
        points = unit * (size - 1) if align_corners else unit * size - 0.5
    folds = {
        "constant": lambda: np.clip(points, -1, size),
        "border": lambda: np.clip(points, 0, size - 1),
        "reflection": lambda: np.clip(_mirror(points, 0, size - 1), 0, size - 1),
        "symmetric": lambda: np.clip(_mirror(points, -0.5, size - 0.5), 0, size - 1),
    }
    return np.asarray(choose("padding_mode", padding_mode, folds)())


@op
def resample(
    x: Array,
    coordinates: Array,
    sampling_mode: str,
    padding_mode: str,
    padding_value: Real,
    coordinates_mode: str,
    align_corners: Flag,
) -> Array:
    columns, rows = (
        _pixels(points, size, coordinates_mode, padding_mode, align_corners)
        for points, size in zip(np.moveaxis(coordinates.astype(float), -1, 0), x.shape[:1:-1], strict=True)
    )
    framed = np.pad(x, ((0, 0), (0, 0), (1, 2), (1, 2)), constant_values=padding_value)
    images = np.arange(len(x))[:, None, None]
    if choose("sampling_mode", sampling_mode, {"bilinear": False, "nearest": True}):
        rows, columns = np.round(rows), np.round(columns)
    top, left = np.floor(rows).astype(np.intp), np.floor(columns).astype(np.intp)
    y = sum(
        framed[images, :, row + 1, column + 1]
        * ((1 - abs(rows - row)) * (1 - abs(columns - column)))[..., None]
        for row in (top, top + 1)
        for column in (left, left + 1)
    )
    return np.moveaxis(np.asarray(y, x.dtype), -1, 1)


@op
def affine(
    x: Array,
    transform_matrix: Array,
    output_height: Int,
    output_width: Int,
    sampling_mode: str,
    padding_mode: str,
    padding_value: Real,
    coordinates_mode: str,
    align_corners: Flag,
) -> Array:
    choose("coordinates_mode", coordinates_mode, {"normalized_minus_one_to_one": None})
    sizes = int(output_width), int(output_height)
    axes = [np.linspace(-1, 1, size) * (1 if align_corners else 1 - 1 / size) for size in sizes]
    grid = np.stack([*np.meshgrid(*axes), np.ones(sizes[::-1])], -1)
    coordinates = grid @ transform_matrix.reshape(-1, 1, 2, 3).mT
    return resample(
        x, coordinates, sampling_mode, padding_mode, padding_value, coordinates_mode, align_corners
    )


@op
def crop_resize(
    x: Array,
    roi: Array | None = None,
    boxes: Array | None = None,
    box_indices: Array | None = None,
    target_height: Int = 1,
    target_width: Int = 1,
    normalized_coordinates: Flag = False,
    spatial_scale: Real = 1.0,
    box_coordinate_mode: str = "CORNERS_HEIGHT_FIRST",
    sampling_mode: str = "DEFAULT",
    pad_value: Real = 0.0,
) -> Array:
    """Before iOS 17 the boxes are `roi`, each for every image or led by the index of one."""
    last = np.array(x.shape[2:]) - 1

    def crop(images: Array, box: Array) -> Array:
        corners = (
            _corners(box, box_coordinate_mode)[0] * spatial_scale * (last if normalized_coordinates else 1)
        )
        inside = []
        for axis, size in ((-2, target_height), (-1, target_width)):
            points = sample_points(sampling_mode, corners[0, axis], corners[1, axis], int(size))
            images = interpolate(images, axis, points)
            # Some modes step past an edge although the box does not; that is no reason to pad.
            points = np.clip(points, corners[:, axis].min(), corners[:, axis].max())
            inside.append((points > -1e-4) & (points < last[axis] + 1e-4))
        if sampling_mode.lower() == "unalign_corners" and not np.outer(*inside).all():
            raise ValueError("with UNALIGN_CORNERS a box must lie inside the image")
        return np.where(np.outer(*inside), images, pad_value)

    if roi is not None:
        rows = roi.reshape(len(roi), -1)
        return np.stack([crop(x[[int(row[0])]] if len(row) == 5 else x, row[-4:]) for row in rows])
    if boxes is None:
        raise TypeError("crop_resize needs roi or boxes")
    indices = np.arange(len(boxes)) if box_indices is None else box_indices
    return np.stack([crop(x[index], box) for index, box in zip(indices, boxes, strict=True)])


def _survivors(boxes: Array, scores: Array, iou: Real, floor: Real, limit: int, per_class: Flag) -> list[int]:
    starts, ends = _corners(boxes, "center_size_width_first").swapaxes(0, 1)
    areas, best, classes = (ends - starts).prod(1), scores.max(1), scores.argmax(1)
    left = np.argsort(-best, kind="stable")[: np.count_nonzero(best >= floor)]
    kept: list[int] = []
    while len(left) and len(kept) < limit:
        box, left = left[0], left[1:]
        kept.append(box)
        shared = (np.minimum(ends[box], ends[left]) - np.maximum(starts[box], starts[left])).clip(0).prod(1)
        overlaps = shared > iou * (areas[box] + areas[left] - shared)
        left = left[~(overlaps & (classes[left] == classes[box]) if per_class else overlaps)]
    return kept or [int(best.argmax())]  # Core ML always keeps one


@op
def non_maximum_suppression(
    boxes: Array,
    scores: Array,
    iou_threshold: Real,
    max_boxes: Int,
    score_threshold: Real | None = None,
    per_class_suppression: Flag = False,
) -> tuple[Array, ...]:
    """iOS 17 has no `score_threshold`, puts the boxes on the last axis, and gives no count."""
    if score_threshold is None:
        found = non_maximum_suppression(
            boxes.mT, scores.mT, iou_threshold, max_boxes, -np.inf, per_class_suppression
        )
        return found[0].mT, found[1].mT, found[2]
    indices = np.full((len(boxes), int(max_boxes)), -1, np.int32)
    for row, *image in zip(indices, boxes, scores, strict=True):
        kept = _survivors(image[0], image[1], iou_threshold, score_threshold, len(row), per_class_suppression)
        row[: len(kept)] = kept
    chosen = indices[..., None]
    picked = (np.where(chosen >= 0, np.take_along_axis(each, chosen, 1), 0) for each in (boxes, scores))
    return (*picked, indices, (indices >= 0).sum(1, np.int32))
