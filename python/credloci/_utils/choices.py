"""The valid values of the arguments `score` and `backend`."""

from credloci import _native


def scores() -> list[str]:
    """List the valid values of the argument `score`. docs/scores.md gives their formulas.

    Returns:
        The names, with the default first.

    >>> scores()[:3]
    ['bde', 'bdeu', 'k2']
    """
    return _native.list_criteria()


def backends() -> list[str]:
    """List the SIMD back ends that this CPU supports.

    Returns:
        The valid values of the argument `backend`, the fastest first.

    >>> backends()[-1]
    'portable'
    """
    return _native.list_backends()
