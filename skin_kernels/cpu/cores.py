"""The cores that this process may use."""


def available_threads() -> int:
    """The logical cores that this process may use, within its affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()
