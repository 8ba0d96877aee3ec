"""For methods that describe each bag by one vector, and fit an SVM to those.

Where the SVM is not linear in the vector, an instance's share of the decision value is how far it
moves the vector from an average bag's, times the SVM's mean slope along the way. A minimum or a
maximum is credited to the instances that have it.
"""
