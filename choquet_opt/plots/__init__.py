"""Pictures of fitted models. Each takes an Axes as `ax`, or makes one, and returns it. They need matplotlib."""

from choquet_opt.plots.capacities import explanation, interactions, scale, shapley
from choquet_opt.plots.signomials import front, partial_dependence, terms
from choquet_opt.plots.solves import convergence

__all__ = ["convergence", "explanation", "front", "interactions", "partial_dependence", "scale", "shapley", "terms"]
