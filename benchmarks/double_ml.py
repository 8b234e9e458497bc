"""DoubleML's partially linear model with `RidgeCV`, run in DoubleML's own environment.

As a program, it reads a .npz file of stacked X, a and y, and prints each fit as JSON.
"""

import json
import sys

import numpy as np

SETUP = "from double_ml import fit"


def fit(X, treatment, outcome):
    """The estimate and its 95% interval, from five folds and a wide grid of penalties."""
    from doubleml import DoubleMLData, DoubleMLPLR
    from sklearn.linear_model import RidgeCV

    learners = (RidgeCV(alphas=len(X) * np.geomspace(1e-3, 1e3, 19)) for _ in range(2))
    model = DoubleMLPLR(DoubleMLData.from_arrays(X, outcome, treatment), *learners).fit()
    return [float(model.coef[0]), *model.confint().to_numpy()[0].tolist()]


if __name__ == "__main__":
    np.random.seed(0)
    with np.load(sys.argv[1]) as arrays:
        print(json.dumps([fit(*draw) for draw in zip(*arrays.values(), strict=True)]))
