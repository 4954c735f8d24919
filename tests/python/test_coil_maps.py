"""Coil maps, against ESPIRiT in NumPy, phantoms and a real scan."""

import numpy as np
import pytest
from bench.problems.scans import centre_of, centred_transform, every_tenth_outer, phantom, scanned
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

import eigenscape as es


def scan(coils=6, rows=48, cols=40, noise=0.005, lines=None, seed=0):
    """And the true maps and picture."""
    rng, (maps, picture) = np.random.default_rng(seed), phantom(coils, rows, cols)
    mask = np.arange(cols) % lines == 0 if lines else rng.random((rows, cols)) < 0.4
    return scanned(rng, maps * picture, mask | centre_of(rows, cols, 20), noise), maps, picture


def espirit(kspace, size, width, threshold):
    """The values and the vectors at each pixel, largest first."""
    coils, rows, cols = kspace.shape
    centre = kspace[:, centre_of(rows, cols, width)].reshape(coils, width, width)
    windows = sliding_window_view(centre, (coils, size, size)).reshape(-1, coils * size**2)
    _, sigma, Vh = np.linalg.svd(windows, full_matrices=False)
    kernels = Vh[sigma > threshold * sigma[0]].reshape(-1, coils, size, size)
    G = np.fft.fftshift(np.fft.ifft2(kernels, (rows, cols), norm="forward"), (2, 3)) / size
    values, vectors = np.linalg.eigh(np.einsum("kaij,kbij->ijab", G, G.conj()))
    return values.transpose(2, 0, 1)[::-1], vectors.transpose(3, 2, 0, 1)[::-1]


def distance(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


KSPACE = scan()[0]


@settings(max_examples=20)
@given(
    st.integers(3, 11),
    st.integers(20, 41),
    st.integers(20, 41),
    st.integers(3, 6),
    st.sampled_from([np.complex64, np.complex128]),
)
def test_the_maps_are_espirits(coils, rows, cols, size, dtype):
    kspace = scan(coils, rows, cols)[0].astype(dtype)
    found = es.coil_maps(kspace, size=size, calibration=18, sets=2, crop=0.5, refine=False)
    values, vectors = espirit(kspace.astype(complex), size, 18, 0.02)
    tol = 2e-5 if dtype == np.complex64 else 1e-7
    assert (found.maps.dtype, found.image, found.validation_error) == (dtype, None, None)
    assert_allclose(found.values, values[:2], atol=tol)
    is_kept = found.values > 0.5
    assert_allclose(np.linalg.norm(found.maps, axis=1), is_kept, atol=tol)
    is_clear = is_kept & (np.minimum(values[0] - values[1], values[:2] - values[1:3]) > 0.05)
    assert_allclose(abs((found.maps * vectors[:2].conj()).sum(axis=1))[is_clear], 1, atol=tol)


@pytest.mark.parametrize(("rows", "cols", "lines"), [(48, 40, None), (47, 53, 2), (64, 45, 3)])
def test_a_phantom_is_recovered(rows, cols, lines):
    kspace, maps, picture = scan(8, rows, cols, lines=lines)
    found = es.coil_maps(kspace)
    assert abs((found.maps[0] * maps.conj()).sum(axis=0))[picture != 0].min() > 0.995
    assert distance(found.picture(), abs(picture)) < 0.06
    assert_allclose(found.predict(), centred_transform(found.maps[0] * found.image), atol=1e-9)


def test_the_picture_solves_the_normal_equations():
    found = es.coil_maps(KSPACE, threshold=0.03, crop=0.8, ridge=0.02)
    assert (found.threshold, found.crop, found.ridge, found.calibration) == (0.03, 0.8, 0.02, 20)
    residual = (KSPACE - found.predict()) * KSPACE.any(axis=0)
    pull = (found.maps[0] * centred_transform(residual.conj())).sum(axis=0).conj()
    assert distance(pull, 0.02 * found.image[0]) < 0.01
    assert_allclose(found.report.misfit, np.linalg.norm(residual) / np.linalg.norm(KSPACE))


def test_the_validation_error_is_that_of_new_samples():
    kspace = scan(8, 96, 80, noise=0.02)[0]
    held = every_tenth_outer(kspace)
    found = es.coil_maps(kspace * ~held)
    error = distance(found.predict()[:, held], kspace[:, held])
    assert_allclose(found.validation_error, error, rtol=0.3)


@pytest.mark.parametrize(("dtype", "unit"), [("c8", 1e-30), ("c8", 1e30), ("c16", 1e-200j)])
def test_the_units_and_the_layout_do_not_matter(dtype, unit):
    found = es.coil_maps(np.asfortranarray(unit * KSPACE, dtype))
    assert distance(found.predict().astype(complex) / unit, es.coil_maps(KSPACE).predict()) < 1e-3


def test_an_object_that_folds_over_needs_two_sets():
    maps, picture = phantom(8, 64, 96)
    pictures = (maps * picture).reshape(8, 64, 2, 48).sum(axis=2)
    rng = np.random.default_rng(0)
    kspace = scanned(rng, pictures, (rng.random((64, 48)) < 0.6) | centre_of(64, 48), 0.002)
    one, two = es.coil_maps(kspace), es.coil_maps(kspace, sets=2)
    assert "sets=2" in one.report.notices[0]
    errors = [distance(each.predict(), centred_transform(pictures)) for each in (one, two)]
    assert errors[1] < min(0.05, errors[0] / 3)


@pytest.mark.parametrize("width", [10, 11, 12])
def test_a_narrow_centre_cuts_no_holes(width):
    kspace, _, picture = scan(8, 64, 64)
    found = es.coil_maps(kspace, calibration=width, refine=False)
    assert found.maps[0].any(axis=0)[picture != 0].mean() > 0.99


def test_maps_with_holes_or_of_noise_are_not_ok():
    for threshold, words in ((0.6, "zero in"), (1e-9, "noise counts as signal")):
        with pytest.warns(es.ConvergenceWarning, match=words):
            es.coil_maps(scan(3)[0], threshold=threshold, refine=False)


def test_noise_does_not_darken_the_picture():
    kspace, _, picture = scan(8, 96, 96, noise=0.03, lines=2)
    assert (
        es.coil_maps(kspace).picture()[picture != 0].mean()
        > 0.965 * abs(picture[picture != 0]).mean()
    )


def test_noise_is_not_ok():
    noise = scanned(np.random.default_rng(0), 0 * KSPACE, KSPACE.any(axis=0), 1)
    with pytest.warns(es.ConvergenceWarning, match="do not predict|outside the centre"):
        es.coil_maps(noise)


@pytest.mark.parametrize("refine", [False, True])
def test_an_unshifted_transform_is_not_ok(refine):
    maps, picture = phantom(6, 48, 40)
    with pytest.warns(es.ConvergenceWarning):
        found = es.coil_maps(np.fft.fft2(maps * picture), refine=refine)
    assert "frequency zero" in found.report.notices[0]


@pytest.mark.parametrize("products", [1, 20, 60])
def test_a_budget_cuts_it_short(products):
    with pytest.warns(es.ConvergenceWarning):
        found = es.coil_maps(KSPACE, max_products=products)
    assert found.report.products <= products + 1
    assert np.isfinite(found.predict()).all()


@pytest.mark.parametrize(
    ("kspace", "options", "words"),
    [
        (KSPACE[0], {}, "two coils"),
        (KSPACE[:1], {}, "1 coil"),
        (KSPACE * ~(centre_of(48, 40, 11) ^ centre_of(48, 40, 9)), {}, "is 9 wide.*need 10"),
        (KSPACE.T, {}, "coils come first"),
        (KSPACE * 0, {}, "is 0 wide"),
        (np.where(KSPACE[2, 24, 21] == KSPACE, np.nan, KSPACE), {}, r"\[2, 24, 21\]"),
        *((KSPACE, {name: -1}, name) for name in ("size", "calibration", "sets", "ridge")),
        *((KSPACE, {name: 1}, name) for name in ("threshold", "crop")),
    ],
)
def test_bad_input_is_refused(kspace, options, words):
    with pytest.raises(ValueError, match=words):
        es.coil_maps(kspace, **options)


def test_a_real_brain(data):
    kspace = np.load(data / "mri/brain_8_coils.npy")
    held = every_tenth_outer(kspace)
    assert distance(es.coil_maps(kspace * ~held).predict()[:, held], kspace[:, held]) <= 0.315
