"""Each feature's right values on small inputs, worked out by hand. A new feature needs a case in which it is not 0."""

from models.builtin.cases import attributes, cells, differences, habits, sets

CASES = [case for family in (cells, sets, differences, habits, attributes) for case in family.CASES]
