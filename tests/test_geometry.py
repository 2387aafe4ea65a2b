import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from objnet_rs.geometry import Triangulation

#: A small grid makes duplicates, collinear and cocircular points the usual case.
steps = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)) | st.integers(0, 99), max_size=50)


def side(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def is_in_circle(a, b, c, point):
    rows = np.subtract([a, b, c], point)
    return round(np.linalg.det(np.column_stack([rows, (rows**2).sum(axis=1)]))) * side(a, b, c) > 0


def expected_triangles(points):
    if all(side(points[0], b, c) == 0 for b in points for c in points):
        return 0
    on_hull = sum(any(a != b and all(side(a, b, c) >= 0 for c in points) for b in points) for a in points)
    return 2 * len(points) - 2 - on_hull


@given(steps)
def test_any_run_of_inserts_and_removals_stays_delaunay(run):
    mesh, points = Triangulation(), []
    for step in run:
        if isinstance(step, tuple):
            assert mesh.insert(step) == (None if step in points else len(points))
            points += [step] * (step not in points)
        elif points:
            mesh.remove(step % len(points))
            points[step % len(points)] = points[-1]
            points.pop()
        assert len(mesh.triangles()) == expected_triangles(points)
    assert not any(
        is_in_circle(*(points[k] for k in corners), point) for corners in mesh.triangles() for point in points
    )
    assert sorted(map(sorted, mesh.triangles().tolist())) == sorted(
        map(sorted, Triangulation(points).triangles().tolist())
    )
