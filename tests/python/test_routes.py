"""No route gets slower unnoticed. Products and passes are counted, so no clock is read."""

import pytest
from routes import CASES

import eigenscape as es

# Threads and instruction sets change the rounding, and so the counts a little.
LEEWAY = 1.15

# The method, or a certificate's verdict, then the products and the passes. Lower them with a gain.
RECORDED = {
    "plain": ("lanczos", 81, 32),
    "one pair": ("lanczos", 168, 59),
    "uncertified": ("lanczos", 476, 263),
    "single precision": ("lanczos", 74, 25),
    "complex": ("lanczos", 56, 31),
    "magnitude": ("lanczos", 80, 31),
    "callback": ("lanczos", 41, 40),
    "repeated values": ("lanczos", 203, 165),
    "tie": ("lanczos", 230, 68),
    "warm start": ("lanczos", 129, 29),
    "direct": ("direct", 86, 7),
    "direct after iterating": ("direct", 2232, 1947),
    "filtered": ("lanczos", 4414, 1104),
    "rounded": ("lanczos", 101, 33),
    "dominant values": ("lanczos", 197, 107),
    "dominant far end": ("lanczos", 253, 168),
    "smallest by iterating": ("lanczos", 93, 44),
    "near below the spectrum": ("lanczos", 942, 272),
    "band by slices": ("slicing", 617, 136),
    "band by a filter": ("filter", 9125, 6663),
    "smallest by factors": ("shift_invert", 110, 64),
    "null space": ("shift_invert", 517, 217),
    "mass": ("lanczos", 802, 201),
    "mass, smallest": ("shift_invert", 886, 219),
    "mass as a callback": ("shift_invert", 25488, 54),
    "singular mass": ("shift_invert", 46, 13),
    "shift": ("shift_invert", 61, 16),
    "shift outside": ("lanczos", 90, 55),
    "shift by MINRES": ("shift_invert", 457, 52),
    "lobpcg": ("lobpcg", 363, 108),
    "preconditioned": ("lobpcg", 515, 147),
    "gradient": ("gradient", 284, 93),
    "riemannian_cg": ("riemannian_cg", 143, 46),
    "trust_region": ("trust_region", 149, 48),
    "certify": ("optimal", 65, None),
    "certify a saddle": ("saddle", 68, None),
    "certify near a shift": ("optimal", 68, None),
    "svd": ("lanczos", 308, 76),
    "svd by covariance": ("covariance", 180, 44),
    "svd, graded": ("golub_kahan", 328, 103),
    "svd, smallest": ("shift_invert", 4940, 1121),
    "svd by factors": ("shift_invert", 837, 210),
    "batch": ("batch", 884, 884),
    "pca": ("covariance", 654, 153),
    "sparse pca": ("lanczos", 374, 93),
    "communities": ("lanczos", 1817, 650),
    "communities, counted": ("lanczos", 1684, 366),
    "phase retrieval": ("vamp", 128, 48),
    "noisy phase retrieval": ("vamp", 1078, 995),
    "coded diffraction": ("vamp", 284, 218),
    "quadratic sensing": ("lbfgs", 145, 56),
    "matrix sensing": ("lbfgs", 85, 61),
    "rectangular sensing": ("lbfgs", 168, 101),
    "completion": ("als", 373, 163),
    "noisy completion": ("als", 3118, 1054),
    "classify": ("lanczos", 151, 84),
    "compare": ("lanczos", 1208, 524),
}


@pytest.mark.filterwarnings("ignore:.*a proof needs:eigenscape.ConvergenceWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_route_is_taken_and_costs_no_more_than_recorded(name):
    route, products, passes = RECORDED[name]
    result = CASES[name]()
    if isinstance(result, es.Certificate):
        assert result.verdict == route
        assert result.products <= LEEWAY * products
    else:
        assert (result.report.method, result.report.status) == (route, "converged")
        assert result.report.products <= LEEWAY * products
        assert result.report.passes <= LEEWAY * passes
