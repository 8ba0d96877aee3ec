"""Estimators as a user would write them, knowing only scikit-learn."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge


def maxima(bags):
    assert isinstance(bags, list)
    return np.array([bag.max(axis=0) for bag in bags])


class MaxLogistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on each feature's maximum."""

    def __init__(self, C=1, solver="lbfgs", random_state=None):
        self.C, self.solver, self.random_state = C, solver, random_state

    def fit(self, X, y):
        self.model_ = LogisticRegression(C=self.C, solver=self.solver).fit(maxima(X), y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(maxima(X))

    def predict_proba(self, X):
        return self.model_.predict_proba(maxima(X))


class MaxRidge(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = Ridge().fit(maxima(X), y)
        return self

    def predict(self, X):
        return self.model_.predict(maxima(X))


class FirstLabel:
    """It has no settings and no scores, and spoils the bags that it is given."""

    def fit(self, X, y):
        self.label = y[0]
        for bag in X:
            bag[:] = 0

    def predict(self, X):
        return [self.label] * len(X)
