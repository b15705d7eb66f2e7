import doctest
import inspect
import re
from annotationlib import Format

import credloci as cl


def is_python_function(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def iter_public_functions():
    """Yield (name, function) for public functions and methods, including inherited methods."""
    for module in (cl, cl.plot):
        for name in module.__all__:
            export = getattr(module, name)
            if inspect.isroutine(export):
                yield name, export
            elif inspect.isclass(export):
                for method_name, method in inspect.getmembers(export, is_python_function):
                    if not method_name.startswith("_"):
                        yield f"{name}.{method_name}", method


def has_example(function):
    examples = doctest.DocTestParser().get_examples(function.__doc__ or "")
    return any(example.want and doctest.SKIP not in example.options for example in examples)


def test_every_public_function_has_runnable_doctest():
    functions = dict(iter_public_functions())
    expected_names = {
        "scan",
        "risk_grid",
        "Dataset.from_numpy",
        "Simulation.paths",
        "MdrResult.write",
    }
    assert expected_names <= functions.keys()
    assert [name for name, function in functions.items() if not has_example(function)] == []


def test_every_public_function_documents_its_parameters_and_return_value():
    omissions = []
    for name, function in iter_public_functions():
        signature = inspect.signature(function, annotation_format=Format.STRING)
        docstring = inspect.getdoc(function)
        if signature.return_annotation != "None" and "\nReturns:\n" not in docstring:
            omissions.append(f"{name}: Returns")
        omissions += [
            f"{name}: {parameter}"
            for parameter in signature.parameters
            if parameter != "self" and not re.search(rf"\n    \**{parameter}:", docstring)
        ]
    assert omissions == []
