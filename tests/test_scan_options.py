"""`ScanOptions` and `AssessmentOptions`, and the public signatures that they back."""

import dataclasses
import inspect
import subprocess
import sys

import credloci as cl
import pytest
from credloci.epistasis.options import AssessmentOptions, ScanOptions


def test_options_module_imports_neither_numpy_nor_polars():
    code = "import sys, credloci.epistasis.options; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "polars"}.isdisjoint(modules)


@pytest.mark.parametrize(
    ("function", "options_class"), [(cl.scan, ScanOptions), (cl.assess, AssessmentOptions)]
)
def test_public_defaults_equal_option_defaults(function, options_class):
    parameters = inspect.signature(function).parameters
    for field in dataclasses.fields(options_class):
        assert parameters[field.name].default == field.default, field.name
    assert options_class.from_arguments() == options_class()


def test_from_arguments_has_same_positional_parameters_as_scan():
    def get_positional_names(function):
        parameters = inspect.signature(function).parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    expected = get_positional_names(cl.scan)
    assert ["data", *get_positional_names(ScanOptions.from_arguments)] == expected


@pytest.mark.parametrize(
    ("arguments", "expected_orders", "expected_top"),
    [
        ({}, (1, 2), 100),
        ({"between": ("a", "b")}, (2,), 100),
        ({"threshold": 0}, (1, 2), None),
        ({"orders": 3, "threshold": 0, "top": 5}, (3,), 5),
    ],
)
def test_orders_and_top_resolve_from_other_options(arguments, expected_orders, expected_top):
    options = ScanOptions.from_arguments(**arguments)
    assert (options.resolved_orders, options.resolved_top) == (expected_orders, expected_top)


def test_names_are_converted_to_tuples():
    options = ScanOptions.from_arguments(given="sex", between=(iter(["a", "b"]), "c"))
    assert (options.given, options.between) == (("sex",), (("a", "b"), ("c",)))


@pytest.mark.parametrize(
    ("options_class", "arguments", "message"),
    [
        (ScanOptions, {"orders": [1, 0]}, "an order"),
        (ScanOptions, {"alpha": "15"}, "alpha"),
        (ScanOptions, {"top": 0}, "top"),
        (ScanOptions, {"threads": 1.5}, "threads"),
        (ScanOptions, {"threshold": "high"}, "threshold"),
        (ScanOptions, {"given": 1}, "given"),
        (ScanOptions, {"between": "ab"}, "two lists"),
        (ScanOptions, {"snps": "a", "between": ("b", "c")}, "not both"),
        (AssessmentOptions, {"permutations": -1}, "permutations"),
        (AssessmentOptions, {"seed": -1}, "seed"),
        (AssessmentOptions, {"min_distance": -1}, "min_distance"),
        (AssessmentOptions, {"max_r2": 2}, "max_r2"),
    ],
)
def test_invalid_argument_is_rejected_without_data(options_class, arguments, message):
    with pytest.raises(cl.InputError, match=message):
        options_class.from_arguments(**arguments)


def test_estimate_scan_accepts_every_keyword_of_scan(data):
    parameters = list(inspect.signature(cl.scan).parameters.values())[1:]
    defaults = {parameter.name: parameter.default for parameter in parameters}
    assert cl.estimate_scan(data, **defaults).combinations == {1: 8, 2: 28}


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((), {"order": 2}, "got an unexpected keyword argument 'order'"),
        ((2,), {"orders": 2}, "got multiple values for argument 'orders'"),
        ((2, "bde", 15, 1, (), True, 1, None), {}, "takes from 1 to 8 positional arguments"),
    ],
)
def test_estimate_scan_rejects_arguments_that_scan_lacks(data, arguments, keywords, message):
    with pytest.raises(cl.InputError, match=f"those of `scan`: {message}"):
        cl.estimate_scan(data, *arguments, **keywords)
