"""Reading the matrix to explain."""

import pytest

import eckart


@pytest.mark.parametrize(
    "text", ["[[3, 0], [4, 5]]", "3,0;4,5;", "3 0\n4\t5\n", "[6/2 -0; 4.0 5e0]"]
)
def test_ways_of_typing(text):
    assert str(eckart.explain(text)) == str(eckart.explain([[3, 0], [4, 5]]))
