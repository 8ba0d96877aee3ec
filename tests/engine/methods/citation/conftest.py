from types import SimpleNamespace

import pytest

from engine.methods.citation.plus import budget, route_choice
from engine.methods.citation.plus.bounds.projection import SAMPLE_SIZE, fit_projection
from engine.methods.citation.plus.probe_route import ProbeRoute
from engine.methods.citation.plus.tree_route import TreeRoute
from engine.methods.compute.eight_bit.products import PATHS
from engine.methods.compute.eight_bit.rounding import sample_of


def _projected(routes, workers):
    projection = fit_projection(sample_of(routes.bags, SAMPLE_SIZE), upper_bounds=routes.maximal)
    return (ProbeRoute if routes.maximal else TreeRoute)(routes.bags, projection, workers)


# `switching` is the projected route on a budget that it soon overspends.
ROUTES = ("projected", "switching", "eight-bit", "sparse")


@pytest.fixture(autouse=True)
def same_routes_on_every_processor(monkeypatch):
    """The choice of a route weighs the speed of 8-bit products. Here that is always AVX2's."""
    avx2 = next(path for path in PATHS if path.name == "AVX2")
    monkeypatch.setattr(budget, "products", SimpleNamespace(fastest_path=lambda: avx2))


@pytest.fixture
def hold_to(monkeypatch):
    def hold(route):
        monkeypatch.setattr(route_choice, "_is_sparse", lambda bags: route == "sparse")
        if route != "sparse":
            first = route_choice.Routes.eight_bit if route == "eight-bit" else _projected
            monkeypatch.setattr(route_choice, "first_route", first)
        monkeypatch.setattr(budget, "_FIRST_CYCLES", 1e30 if route == "projected" else 0)
        monkeypatch.setattr(budget, "_FIRST_BAGS", -0.5)

    return hold


@pytest.fixture(params=ROUTES)
def every_route(request, hold_to):
    hold_to(request.param)


@pytest.fixture(params=["original", "heap", "falcon", "falcon+"])
def variant(request):
    return request.param


@pytest.fixture(params=["original", "heap", "falcon", *(f"falcon+ {route}" for route in ROUTES)])
def every_way(request, hold_to):
    """A variant's name, with FALCON+ held to each of its routes in turn, whatever the data."""
    name, _, route = request.param.partition(" ")
    if route:
        hold_to(route)
    return name
