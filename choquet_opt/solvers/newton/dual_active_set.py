"""Goldfarb and Idnani's dual method, for a quadratic objective."""

import math

import numpy as np
from scipy.linalg import blas, lapack, qr_delete

from choquet_opt.core.arrays import Vector
from choquet_opt.solvers.newton.cholesky import cholesky
from choquet_opt.solvers.newton.dual_method import NOISE, DualMethod
from choquet_opt.solvers.newton.gram import Gram

RIDGE = 1e-10
"""As a share of each column's curvature."""
POOL, TAKEN = 56, 8
"""A pass over all rows keeps so many of the most violated. So many are taken before the next, or more if it is wide."""


class DualActiveSet(DualMethod):
    """Starts at the unconstrained minimum, and takes in one violated limit at a time.

    A ridge makes the objective strictly convex, and moving its centre to each answer removes it again. With H for the
    Hessian plus ridge and A for the normals of the held limits, `basis`ᵀ H `basis` = I and `basis`ᵀ Aᵀ = `triangle`.
    """

    def _begin(self) -> None:
        curves = self.curves
        hessian = Gram(curves.matrices, self.width)(curves.weights * curves.curvature(curves.offset), self.deadline)
        own, typical = hessian.diagonal(), hessian.trace() / self.width or 1.0
        own = np.where(own > 1e-26 * typical, own, typical)
        self.noise_weights = NOISE**2 * own / own.max()
        factor = cholesky(lambda: hessian.copy("F"), RIDGE * own, 1e-15, self.deadline)[0]
        self.basis = lapack.dtrtri(np.tril(factor).T, overwrite_c=1)[0]
        self.triangle = np.eye(self.width, order="F")
        self._measure()
        self._recentre()

    def _recentre(self) -> None:
        """With the ridge centred here, go to the minimum on the held limits, less any that then push the wrong way."""
        while True:
            count, move = len(self.held), -self.residual @ self.basis
            change = blas.dtrsv(self.triangle, self.shortfall, trans=1) - move
            change[count:] = 0.0
            self.y += blas.dtrsv(self.triangle, change)
            self.x += self.basis @ (move + change)
            signed = self.y * (self.floor < 1)
            if not signed.min() < -NOISE * np.abs(self.y).max():
                return
            self._release(int(signed.argmin()))
            self._measure()

    def _take(self, excess: Vector, noise: float) -> None:
        pool = (excess > noise).nonzero()[0]
        if len(pool) > POOL:
            pool = pool[excess[pool].argpartition(-POOL)[-POOL:]]
        normals, limits, excess = self._normals(pool), self.limits[pool], excess[pool]
        for _ in range(max(TAKEN, self.width // 9)):
            if not (most := excess.item(worst := excess.argmax())) > noise:
                break
            self._hold(pool.item(worst), normals[worst], most)
            limits[worst] = -np.inf
            excess = limits - normals.dot(self.x)

    def _hold(self, limit: int, normal: Vector, excess: float) -> None:
        """Raise this limit's multiplier until it is met, releasing each other one whose multiplier reaches zero."""
        multiplier = 0.0
        while True:
            self.steps += 1
            count, image = len(self.held), normal.dot(self.basis)
            free, rest = self.basis[:, count:], image[count:].copy()
            direction, energy = free.dot(rest), float(rest.dot(rest))
            image[count:] = 0.0
            length = excess / energy if energy > 1e-24 * image.dot(image) else math.inf
            fall = blas.dtrsv(self.triangle, image)
            rates = fall / np.maximum(self.y, self.floor)
            rate = rates.item(first := rates.argmax())
            if is_blocked := rate * length > 1:
                length = 1 / rate
            if not length < math.inf:
                raise FloatingPointError("the limits contradict each other")
            self.y, self.x = blas.daxpy(fall, self.y, a=-length), blas.daxpy(direction, self.x, a=length)
            multiplier, excess = multiplier + length, excess - length * energy
            if not is_blocked:
                break
            self._release(int(first))
        # A reflection of the free columns leaves only the first of them with any part along the normal.
        size = math.copysign(math.sqrt(energy), rest[0])
        rest[0] = head = rest.item(0) + size
        blas.dger(-1 / (size * head), blas.daxpy(free[:, 0], direction, a=size), rest, a=free, overwrite_a=1)
        image[count] = -size
        self.triangle[:, count], self.y[count] = image, multiplier
        if not self.is_equation[limit]:
            self.floor[count] = 1e-300
        self.held.append(limit)

    def _release(self, place: int) -> None:
        last = len(self.held) - 1
        qr_delete(self.basis, self.triangle[:, : last + 1], place, 1, "col", True, False)  # rotates both in place
        self.triangle[:, last], self.triangle[last, last] = 0.0, 1.0
        self.y[place:last], self.y[last] = self.y[place + 1 : last + 1], 0.0
        self.floor[place:last], self.floor[last] = self.floor[place + 1 : last + 1], np.inf
        del self.held[place]
