"""Numerical methods that know no law: roots, quadrature, series and interpolation."""
