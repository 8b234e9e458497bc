"""A gallery of estimators written in numpy, for `rmt.Experiment`."""
