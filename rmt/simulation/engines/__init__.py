"""`simulate`, its two engines, literal and reduced. `pooled` serves `verify`."""
