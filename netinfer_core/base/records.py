"""Frozen objects that can be saved as plain JSON and arrays."""

from typing import Any, ClassVar, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Record:
    """Base of data and results: a frozen dataclass that a saved run may hold.

    Its fields hold arrays, numbers, text, None, settings, other records, and tuples and
    text-keyed dicts of these. Class and field names are part of the saved format.
    """

    types: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        Record.types[cls.__name__] = cls

    def _set(self, **values: Any) -> None:
        """Replace fields with their checked forms, while the object is being built."""
        for name, value in values.items():
            object.__setattr__(self, name, value)
