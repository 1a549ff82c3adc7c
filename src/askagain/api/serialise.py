"""Records as JSON would give them back."""

from typing import Any


def as_json(record: Any) -> Any:
    """Records and tuples as the dictionaries and lists that JSON would give back."""
    if isinstance(record, tuple | list):
        return [as_json(item) for item in record]
    if isinstance(record, dict):
        return dict(record)
    if hasattr(record, "__dataclass_fields__"):
        return {k: as_json(v) if isinstance(v, tuple | dict) else v for k, v in vars(record).items()}
    return record
