"""Capacities: `Capacity` is a known one, and `CapacityVariable` an unknown one in a model."""

from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.variable import CapacityVariable

__all__ = ["Capacity", "CapacityVariable"]
