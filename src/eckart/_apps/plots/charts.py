"""The table report's way to the points of a scatter plot."""

from eckart._apps.plots.scatter import draw_points

_points = draw_points
