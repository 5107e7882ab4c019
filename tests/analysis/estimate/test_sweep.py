"""Sweeps over several keys, here and on a Dask cluster."""

import pytest

import aieprof as package

AXES = ("farrow.cycles=4000,500,2000", "*.count=1,2")


def test_a_sweep_tries_every_combination_and_puts_the_best_first():
    points = package.estimate("farrow", sweep=AXES).sweep
    assert len({point.asked for point in points}) == 6
    assert points[0].asked == ("farrow.cycles=500", "*.count=2")
    assert (points[0].period_cycles, points[0].bottleneck.kind) == (1024, "transfer")
    assert [point.wall_us for point in points] == sorted(point.wall_us for point in points)
    assert points[-1].period_cycles == package.estimate("farrow", *points[-1].asked).period_cycles


def test_points_that_hang_or_do_not_fit_come_last():
    hanging = package.estimate("stream-deadlock", sweep="stream.fifo_depth=0,32").sweep
    assert [point.bottleneck.kind == "deadlock" for point in hanging] == [False, True]
    large = package.estimate("farrow", sweep="*.count=64,1").sweep
    assert [point.fits for point in large] == [True, False]


def test_a_dask_cluster_gives_the_same_points():
    distributed = pytest.importorskip("distributed", reason="the extra `dask` is not installed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    with (
        cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
    ):
        remote = package.estimate("farrow", sweep=AXES, executor=client.get_executor()).sweep
    assert len(stream.data) >= 6
    assert remote == package.estimate("farrow", sweep=AXES).sweep
