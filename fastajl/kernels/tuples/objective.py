"""How plausible each tuple is (Eqs. 13 and 14), and the logistic loss of that (Eq. 9)."""

import math

import numpy as np
from numpy import float32

from fastajl.kernels.jit import stage
from fastajl.kernels.simd.logistic import sigmoid
from fastajl.kernels.simd.vectors import Table, add_to, load, total
from fastajl.kernels.tuples.batch import GRADIENT, SVO_TUPLES, TUPLES, VALUE, Terms
from fastajl.kernels.tuples.planning import P2N, PN, PN2, S2, V2O, V2O2, VO, VO2, S


@stage
def score(nodes: Table, terms: Terms, used: np.ndarray) -> None:
    factors, scores = terms.factors, terms.scores
    for k in range(used[SVO_TUPLES]):  # Eq. 13: v(S)·v(VO)
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        scores[4 * k] = total(s * vo)
        scores[4 * k + 1] = total(load(nodes, factors[k, S2], VALUE) * vo)
        scores[4 * k + 2] = total(s * load(nodes, factors[k, V2O], VALUE))
        scores[4 * k + 3] = total(s * load(nodes, factors[k, VO2], VALUE))
    for k in range(used[SVO_TUPLES], used[TUPLES]):  # Eq. 14: v(PN)·(v(S) ⊙ v(VO))
        svo = load(nodes, factors[k, S], VALUE) * load(nodes, factors[k, VO], VALUE)
        other = load(nodes, factors[k, S2], VALUE) * load(nodes, factors[k, V2O2], VALUE)
        pn = load(nodes, factors[k, PN], VALUE)
        scores[4 * k] = total(svo * pn)
        scores[4 * k + 1] = total(other * pn)
        scores[4 * k + 2] = total(svo * load(nodes, factors[k, P2N], VALUE))
        scores[4 * k + 3] = total(svo * load(nodes, factors[k, PN2], VALUE))


@stage
def logistic_loss(terms: Terms, count: int) -> float:
    """Return the loss of so many terms, and leave its gradient in `terms.errors`."""
    scores, signs, errors = terms.scores, terms.signs, terms.errors
    diverged = float32(0)
    for k in range(count):
        errors[k] = -signs[k] * sigmoid(-signs[k] * scores[k])
        diverged += scores[k] * float32(0)  # not a number once any score is not finite
    # One logarithm serves 32 terms: their product cannot underflow a float64.
    loss = float(diverged)
    for first in range(0, count, 32):
        likelihood = 1.0
        for k in range(first, min(first + 32, count)):
            likelihood *= 1.0 + 1e-9 - abs(errors[k])
        loss -= math.log(likelihood)
    return loss


@stage
def score_backward(nodes: Table, terms: Terms, used: np.ndarray) -> None:
    """Give each factor of a score its gradient."""
    factors, errors = terms.factors, terms.errors
    for k in range(used[SVO_TUPLES]):
        e0, e1, e2, e3 = errors[4 * k], errors[4 * k + 1], errors[4 * k + 2], errors[4 * k + 3]
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        add_to(nodes, factors[k, VO], GRADIENT, e0 * s + e1 * load(nodes, factors[k, S2], VALUE))
        add_to(nodes, factors[k, S2], GRADIENT, e1 * vo)
        add_to(nodes, factors[k, V2O], GRADIENT, e2 * s)
        add_to(nodes, factors[k, VO2], GRADIENT, e3 * s)
        v2o, vo2 = load(nodes, factors[k, V2O], VALUE), load(nodes, factors[k, VO2], VALUE)
        add_to(nodes, factors[k, S], GRADIENT, e0 * vo + e2 * v2o + e3 * vo2)
    for k in range(used[SVO_TUPLES], used[TUPLES]):
        e0, e1, e2, e3 = errors[4 * k], errors[4 * k + 1], errors[4 * k + 2], errors[4 * k + 3]
        s, vo = load(nodes, factors[k, S], VALUE), load(nodes, factors[k, VO], VALUE)
        pn = load(nodes, factors[k, PN], VALUE)
        p2n, pn2 = load(nodes, factors[k, P2N], VALUE), load(nodes, factors[k, PN2], VALUE)
        svo, to_svo = s * vo, e0 * pn + e2 * p2n + e3 * pn2
        add_to(nodes, factors[k, S], GRADIENT, to_svo * vo)
        add_to(nodes, factors[k, VO], GRADIENT, to_svo * s)
        add_to(nodes, factors[k, P2N], GRADIENT, e2 * svo)
        add_to(nodes, factors[k, PN2], GRADIENT, e3 * svo)
        s2, v2o2 = load(nodes, factors[k, S2], VALUE), load(nodes, factors[k, V2O2], VALUE)
        add_to(nodes, factors[k, PN], GRADIENT, e0 * svo + e1 * (s2 * v2o2))
        add_to(nodes, factors[k, S2], GRADIENT, e1 * pn * v2o2)
        add_to(nodes, factors[k, V2O2], GRADIENT, e1 * pn * s2)
