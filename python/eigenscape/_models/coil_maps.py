"""The sensitivities of an MRI scanner's coils, and the picture, from undersampled k-space."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .._arrays import as_array, cast, working_dtype
from .._core import coils as core
from .._estimate.fit import (
    FitReport,
    as_fit_report,
    as_start,
    save_fields,
    stage_options,
    warn_unless_converged,
)
from .._files.saved import save_array
from .._options import Callback, integer, real
from .._results import Eigenpairs
from .._tensors import like, on_arrays
from .._types import Array

__all__ = ["CoilMaps", "coil_maps"]

SETTINGS = ("validation_error", "size", "calibration", "threshold", "crop", "ridge")


@dataclass(frozen=True, eq=False)
class CoilMaps:
    """The maps, the picture, and the settings that made them."""

    _answer: ClassVar[tuple[str, ...]] = ("maps", "values", "image")

    maps: Array = field(repr=False)
    """Sets × coils × rows × columns: of unit norm over the coils, or zero."""
    values: Array = field(repr=False)
    """Sets × rows × columns: each map's eigenvalue, which is near 1 where there is signal."""
    image: Array | None = field(repr=False)
    """The same shape, in the data's units. None unless it is refined, as the next is."""
    validation_error: float | None
    """Relative, on the samples that were held out."""
    size: int
    calibration: int
    """The width of the centre that was used."""
    threshold: float
    crop: float
    ridge: float | None
    spectral: Eigenpairs | None = field(repr=False)
    """Of the windows' Gram matrix."""
    report: FitReport

    @property
    def ok(self) -> bool:
        """Whether it has converged, and predicts the samples that were held out."""
        return self.report.status == "converged"

    @on_arrays
    def picture(self) -> Array:
        """The sizes in `image`, with all sets together."""
        return np.asarray(np.hypot.reduce(abs(self._image()), axis=0))

    @on_arrays
    def predict(self) -> Array:
        """All of k-space, as the maps and the picture have it."""
        maps = np.ascontiguousarray(self.maps)
        image = np.ascontiguousarray(self._image(), maps.dtype)
        return core.predict(maps.ravel(), image.ravel(), *maps.shape).reshape(maps.shape[1:])

    def _image(self) -> Array:
        if self.image is None:
            raise ValueError("these maps have no picture. Leave refine on.")
        return self.image


def coil_maps(
    kspace: Any,
    *,
    size: int = 6,
    calibration: int = 24,
    sets: int = 1,
    threshold: float | None = None,
    crop: float | None = None,
    ridge: float | None = None,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> CoilMaps:
    """ESPIRiT's maps and the picture, with the settings that predict held-out samples best.

    Args:
        kspace: Coils × rows × columns, zero where unsampled, with frequency zero at n // 2.
        size: Of the windows.
        calibration: The most that is used of the fully sampled centre.
        sets: Of maps. Two serve an object that folds over.
        threshold: The singular values of the windows that count as signal, relative to the largest.
        crop: A map is zero where its eigenvalue is lower.
        ridge: On the picture's squared norm.
        refine: If false, there are only maps, by default at a threshold of 0.02 and a crop of 0.95.
        certify: Whether to prove that no singular value above the threshold is missed.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: It was cut short, or does not predict the held-out samples.

    Raises:
        ValueError: There is one coil, a sample is not finite, or the fully sampled centre is
            narrower than `size` + 4.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    model = core.CoilOptions()
    for name, count in (("size", size), ("calibration", calibration), ("sets", sets)):
        setattr(model, name, integer(count, name))
    for name, value in (("threshold", threshold), ("crop", crop), ("ridge", ridge)):
        setattr(model, name, None if value is None else real(value, name))
    given = as_array(kspace, "kspace")
    if given.ndim != 3:
        raise ValueError(
            f"kspace has shape {given.shape}. Pass one slice, as coils x rows x columns, from at "
            "least two coils."
        )
    samples = cast(given, np.result_type(working_dtype(given.dtype), np.complex64), "kspace")
    coils, rows, cols = given.shape
    found = core.coil_maps(samples.ravel(), coils, rows, cols, options, model)
    planes = (model.sets, rows, cols)
    result = CoilMaps(
        maps=found.maps.reshape(model.sets, *given.shape),
        values=found.values.reshape(planes),
        image=found.image.reshape(planes) if refine else None,
        **{name: getattr(found, name) for name in SETTINGS},
        spectral=as_start(found.spectral),
        report=as_fit_report(found.report),
    )
    warn_unless_converged(result.report)
    return like(kspace, result)


def save(path: Path, result: CoilMaps) -> None:
    """Everything as .npz, the maps as .npy, or the picture."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        save_fields(path, "coil_maps", result)
    else:
        save_array(path, result.maps if suffix == ".npy" else result.picture())
