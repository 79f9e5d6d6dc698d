"""Parsing the names of wgpu's C types in one go.

cffi parses each new name that `new` is given together with all of the header's typedefs. A first frame names
dozens, which would cost every worker over a second.
"""

from typing import Any


def parse_in_advance(ffi: Any) -> None:
    """For a pointer to each struct, and an array of each. `ffi.new` then gives what it would have given."""
    names = [name for name in ffi.list_types()[0] if name.startswith("WGPU")]
    fields = "".join(f"{name} *to_{name}; {name} (*to_many_{name})[];" for name in names)
    ffi.cdef(f"struct skinbench_names {{ {fields} }};")
    field_types = {name: field.type for name, field in ffi.typeof("struct skinbench_names").fields}
    parsed = {f"{name} *": field_types[f"to_{name}"] for name in names}
    parsed |= {f"{name}[]": field_types[f"to_many_{name}"].item for name in names}
    new = ffi.new
    ffi.new = lambda name, init=None: new(parsed.get(name, name), init)
