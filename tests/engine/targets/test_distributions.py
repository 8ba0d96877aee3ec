import pytest
from scipy.special import stdtrit

from engine.targets.scoring.distributions import student_quantile


@pytest.mark.parametrize("probability", [0.5, 0.6, 0.975, 0.995])
def test_students_quantile_is_scipys(probability):
    for degrees in (1, 1.3, 2, 7.7, 101, 499, 1e5):
        expected = pytest.approx(stdtrit(degrees, probability), rel=1e-8, abs=1e-12)
        assert student_quantile(degrees, probability) == expected
