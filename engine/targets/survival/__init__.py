"""Survival: each bag has a time, which ends in the event or in censoring.

A risk of 0 is that of the median training bag. Citation KNN's risk compares the voters' events per
unit of time with the same rate of all the training bags. An average bag is counted in as a fifth of
the votes, so that the risk is finite. Where a method needs two classes, they are the halves of the
training bags that fared worse and better than expected, by their martingale residuals.
"""
