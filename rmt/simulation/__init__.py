"""Data drawn from the random-effects model, and replicated fits to it."""

from rmt.simulation.data import Data, draw_data
from rmt.simulation.replication import replicate
from rmt.simulation.results import Replicates, Simulation
from rmt.simulation.study import simulate

__all__ = ["Data", "Replicates", "Simulation", "draw_data", "replicate", "simulate"]
