"""Large named tuples reach kernels and steps as pointers.

Numba would pass all the parts of all their arrays, which for `Queries` is some 250 values, and load them all to read
one field. That is slow to compile.
"""

import hashlib
from typing import Any

from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, typeof_impl, unbox


class Reference(types.Type):
    """A pointer to a named tuple. Compiled code can read its fields by name, and pass it on."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return f"ref{hashlib.sha256(self.name.encode()).hexdigest()[:16]}", ()


def pass_by_reference(kind: type) -> None:
    as_tuple = typeof_impl.dispatch(tuple)
    typeof_impl.register(kind, lambda value, context: Reference(as_tuple(value, context)))


@register_model(Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@unbox(Reference)
def _unbox(reference: Reference, value: Any, c: Any) -> NativeValue:
    native = c.unbox(reference.target, value)

    def release() -> None:
        if native.cleanup:
            native.cleanup()
        c.context.nrt.decref(c.builder, reference.target, native.value)

    return NativeValue(cgutils.alloca_once_value(c.builder, native.value), native.is_error, release)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:  # type: ignore[override]
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    at = reference.target.fields.index(name)
    value = builder.load(cgutils.gep_inbounds(builder, pointer, 0, at))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return imputils.impl_ret_borrowed(context, builder, reference.target[at], value)
