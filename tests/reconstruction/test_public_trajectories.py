import pytest

from benchmarks.reconstruction_public import coefficients, networks, ranking


def test_the_default_ranks_links_no_worse_than_forward_differences(shared_data):
    for name, runs, truth in networks(shared_data / "trajectories"):
        by_t, ours_by_t, by_weight, ours_by_weight = ranking(runs, truth).values()
        assert ours_by_t >= by_t - 1e-9, name
        assert ours_by_weight >= by_weight, name


def test_real_experiments_give_their_known_coefficients(shared_data):
    for name, value, reference in coefficients(shared_data / "trajectories"):
        assert value == pytest.approx(reference, rel=0.15), name
