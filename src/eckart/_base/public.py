"""Giving a class its public address."""


def public[Class: type](cls: Class) -> Class:
    """Mark a class as one that users import from ``eckart``.

    Pickles and tracebacks then call it ``eckart.Name``, which holds wherever its file moves.
    """
    cls.__module__ = "eckart"
    return cls
