"""No route gets slower unnoticed. Products and passes are counted, so no clock is read."""

import pytest
from routes import CASES

import eigenscape as es

# Threads and instruction sets change the rounding, and so the counts a little.
LEEWAY = 1.15

# The method, or a certificate's verdict, then the products and the passes. Lower them with a gain.
RECORDED = {
    "plain": ("lanczos", 122, 31),
    "one pair": ("lanczos", 136, 66),
    "uncertified": ("lanczos", 1014, 254),
    "single precision": ("lanczos", 94, 24),
    "complex": ("lanczos", 110, 28),
    "magnitude": ("lanczos", 118, 30),
    "callback": ("lanczos", 57, 53),
    "repeated values": ("lanczos", 346, 87),
    "tie": ("lanczos", 136, 44),
    "warm start": ("lanczos", 102, 36),
    "direct": ("direct", 86, 7),
    "direct after iterating": ("direct", 2236, 1951),
    "filtered": ("lanczos", 4618, 1155),
    "rounded": ("lanczos", 130, 48),
    "dominant values": ("lanczos", 260, 108),
    "dominant far end": ("lanczos", 328, 172),
    "smallest by iterating": ("lanczos", 122, 31),
    "smallest by factors": ("shift_invert", 968, 241),
    "null space": ("shift_invert", 913, 243),
    "mass": ("lanczos", 802, 201),
    "mass, smallest": ("shift_invert", 908, 223),
    "mass as a callback": ("shift_invert", 28991, 57),
    "singular mass": ("shift_invert", 62, 16),
    "shift": ("shift_invert", 92, 22),
    "shift outside": ("lanczos", 116, 52),
    "shift by MINRES": ("shift_invert", 549, 57),
    "lobpcg": ("lobpcg", 363, 108),
    "preconditioned": ("lobpcg", 516, 148),
    "gradient": ("gradient", 260, 93),
    "riemannian_cg": ("riemannian_cg", 119, 46),
    "trust_region": ("trust_region", 125, 48),
    "certify": ("optimal", 45, None),
    "certify a saddle": ("saddle", 36, None),
    "certify near a shift": ("optimal", 68, None),
    "svd": ("lanczos", 304, 75),
    "svd by covariance": ("covariance", 180, 44),
    "svd, graded": ("golub_kahan", 346, 121),
    "svd, smallest": ("shift_invert", 4875, 1105),
    "svd by factors": ("shift_invert", 846, 211),
    "batch": ("batch", 884, 884),
    "pca": ("covariance", 658, 154),
    "sparse pca": ("lanczos", 350, 87),
    "communities": ("lanczos", 1807, 648),
    "communities, counted": ("lanczos", 1622, 373),
    "phase retrieval": ("vamp", 128, 48),
    "noisy phase retrieval": ("vamp", 1065, 982),
    "coded diffraction": ("vamp", 284, 218),
    "quadratic sensing": ("lbfgs", 145, 56),
    "matrix sensing": ("lbfgs", 85, 61),
    "rectangular sensing": ("lbfgs", 168, 101),
    "completion": ("als", 373, 163),
    "noisy completion": ("als", 3123, 1059),
    "classify": ("lanczos", 238, 94),
    "compare": ("lanczos", 1216, 528),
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
