"""The pictures show the model's numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import realbm
from realbm import plot

pytestmark = pytest.mark.usefixtures("scratch_folder")


def test_filters_of_a_table_and_of_images():
    model = realbm.GaussianRBM.from_params(weights=[[2.0, 0.0, 0.0, -1.0]], hidden_bias=[0.0])
    assert_allclose(plot.filters(model).images[0].get_array(), [[1, 0, 0, -0.5]])
    assert_allclose(
        plot.filters(model, image_shape=(2, 2)).images[0].get_array()[..., 0], [[1, 0.5], [0.5, 0.25]]
    )
    with pytest.raises(ValueError, match="image_shape"):
        plot.filters(model, image_shape=(3, 3))
    with pytest.raises(ValueError, match="bank must be one of"):
        plot.filters(model, "nonsense")


def test_samples_over_the_data(quick, table):
    frame = pd.DataFrame(table, columns=["a", "b", "c"])
    ax = plot.samples(quick.fit(frame), frame, n_samples=20, columns=("c", 0))
    drawn, data = (points.get_offsets() for points in ax.collections)
    assert_array_equal(data, frame[["c", "a"]])
    assert_array_equal(drawn, quick.sample(20)[["c", "a"]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("c", "a")
    assert plot.samples(quick, n_samples=4, image_shape=(1, 3)).images[0].get_array().shape == (3, 7, 3)


def test_learning_curve(fitted):
    held_out = plot.learning_curve(fitted).lines[1]
    assert list(held_out.get_ydata()) == [point["held_out_log_likelihood"] for point in fitted.history_]


def test_the_densitys_top_contour_surrounds_the_mode():
    model = realbm.GaussianRBM.from_params(
        weights=[[0, 0]], hidden_bias=[0], visible_bias=[2, -1], random_state=0
    )
    top = [path for path in plot.density(model).collections[0].get_paths() if len(path)][-1]
    assert_allclose((top.vertices.min(axis=0) + top.vertices.max(axis=0)) / 2, [2, -1], atol=0.05)


def test_the_density_covers_rows_with_gaps():
    model = realbm.GaussianRBM.from_params(weights=[[0, 0]], hidden_bias=[0])
    assert_allclose(plot.density(model, [[0, 0], [1, np.nan], [np.nan, 2]]).axis(), [-0.1, 1.1, -0.2, 2.2])


def test_an_ellipse_lies_at_its_distance_in_the_models_space(quick, table):
    quick.fit(table[:, :2])
    outline = plot.ellipse(quick, [1, 0], [1, 0, 1], n_std=1.5).lines[0].get_xydata()
    mean, covariance = quick.visible_given_hidden([1, 0], [1, 0, 1])
    offsets = quick.to_model_space(outline) - mean
    assert_allclose((offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1), 1.5**2, rtol=1e-3)


def test_flat_pictures_need_two_columns(quick, table):
    quick.fit(table)
    with pytest.raises(ValueError, match="2 columns"):
        plot.density(quick)
    with pytest.raises(ValueError, match="2 columns"):
        plot.ellipse(quick, [1, 0], [1, 0, 1])


def test_names_with_dollar_signs_are_drawn_as_written(quick, table):
    names = ["cost_$_in_$", "$USD$", "c"]
    quick.fit(pd.DataFrame(table, columns=names))
    plane, heat_map = plot.samples(quick, n_samples=5), plot.filters(quick)
    for ax in (plane, heat_map):
        ax.figure.canvas.draw()
    labels = [plane.xaxis.label, plane.yaxis.label, *heat_map.get_xticklabels()]
    assert [label.get_text() for label in labels] == names[:2] + names
    assert not any(label.get_parse_math() for label in labels)
