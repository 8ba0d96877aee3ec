"""Distances between instances that are rounded to 8 bits a feature.

A processor multiplies such integers up to eight times as fast as float64, and exactly. `rounding`
makes the copy and keeps how far each instance moved, `products` holds each processor's
instructions, and `tiles` turns the products into squared distances.
"""
