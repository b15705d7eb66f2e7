"""The type check of a plot's argument."""

from credloci.errors import InputError


def require_result[ResultT](
    result: object, result_type: type[ResultT], function_name: str
) -> ResultT:
    """Return `result` if it has `result_type`, which the public `function_name` returns."""
    if not isinstance(result, result_type):
        raise InputError(f"expected the result of `{function_name}`, not {type(result).__name__}")
    return result
