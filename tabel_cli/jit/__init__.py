"""How kernels are compiled and kept. Only this package and the intrinsics reach into numba's internals."""
