"""The package's exceptions."""


class CredlociError(Exception):
    """The base class of every exception that credloci raises."""


class InputError(CredlociError, ValueError):
    """A file, an array or an argument is invalid. It is also a `ValueError`."""


class TooLargeError(InputError):
    """The job exceeds one of the documented size limits."""
