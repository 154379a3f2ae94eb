from functools import cache

import numpy as np

from polyarm.policies.models.algebra.triangles import entry


@cache
def places(size):
    return np.array([[entry(max(i, j), min(i, j)) for j in range(size)] for i in range(size)])


def unpacked(triangle, size):
    """The symmetric matrix whose lower half a model keeps."""
    return triangle.ravel()[places(size)]
