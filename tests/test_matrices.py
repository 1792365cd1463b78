import numpy as np
import pytest

from tabel_cli.matrices import Affine


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 7, 16), (13, 177, 24), (200, 48, 33)])
def test_the_product_is_numpys_and_each_row_is_as_it_is_alone(shape):
    random = np.random.default_rng(0)
    inputs, weight, bias = (random.normal(size=size).astype(np.float32) for size in (shape[:2], shape[1:], shape[2]))
    layer = Affine(weight, bias)
    assert layer(inputs) == pytest.approx(inputs @ weight + bias, abs=1e-4)
    assert np.array_equal(layer(inputs, least=0), np.vstack([layer(row[None]) for row in inputs]).clip(0))
