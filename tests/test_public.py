"""Every public name is typed and documented, and its example runs."""

import doctest
import inspect
import re
import typing

import numpy as np
import pytest
from matplotlib import pyplot

import eckart

SUBMODULES = [eckart.cells, eckart.image, eckart.linalg, eckart.plot]


def public_names():
    for module in [eckart, *SUBMODULES]:
        for name in module.__all__:
            if (thing := getattr(module, name)) not in [*SUBMODULES, np.linalg.LinAlgError]:
                yield f"{module.__name__}.{name}".removeprefix("eckart."), thing


def own_members(cls):
    """The public members that eckart defines, and not a base class from elsewhere."""
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("eckart"):
            for name, member in vars(base).items():
                # scikit-learn adds its routing methods to each subclass.
                if not name.startswith("_") and not re.fullmatch(r"set_\w+_request", name):
                    yield name, member


NAMES = dict(public_names())
CLASSES = {name: thing for name, thing in NAMES.items() if inspect.isclass(thing)}
MEMBERS = {
    f"{owner}.{name}": member for owner, cls in CLASSES.items() for name, member in own_members(cls)
}
FUNCTIONS = {name: thing for name, thing in (NAMES | MEMBERS).items() if inspect.isfunction(thing)}
PROPERTIES = {name: thing for name, thing in MEMBERS.items() if isinstance(thing, property)}


def section(thing, title):
    """The text under a numpydoc heading, or None."""
    pattern = rf"^{title}\n-+\n(.*?)(?=^[A-Z][\w ]+\n-+$|\Z)"
    found = re.search(pattern, inspect.cleandoc(thing.__doc__ or ""), re.S | re.M)
    return found and found[1]


def listed(thing, title):
    """The names that a section describes."""
    heads = re.findall(r"^(\w[\w, ]*?)(?: :.*)?$", section(thing, title) or "", re.M)
    return [name for head in heads for name in head.split(", ")]


def parameters(function):
    return [each for each in inspect.signature(function).parameters.values() if each.name != "self"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_names_types_and_describes_its_parameters(name):
    function = FUNCTIONS[name]
    for parameter in parameters(function):
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert parameter.annotation is not parameter.empty
    assert listed(function, "Parameters") == [each.name for each in parameters(function)]
    returns_nothing = inspect.signature(function).return_annotation in (None, "None")
    assert (section(function, "Returns") is None) == returns_nothing


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_describes_what_it_is_made_from(name):
    cls = CLASSES[name]
    assert f"{cls.__module__}.{cls.__qualname__}" == f"eckart.{name}"
    if section(cls, "Parameters") is not None:  # a class that users construct
        assert listed(cls, "Parameters") == [each.name for each in parameters(cls)]
    elif not issubclass(cls, Exception):
        assert listed(cls, "Attributes")


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_property_says_what_it_is(name):
    assert PROPERTIES[name].__doc__


@pytest.mark.parametrize("name", FUNCTIONS | PROPERTIES)
def test_what_is_returned_can_be_imported_from_eckart(name):
    function = FUNCTIONS.get(name) or PROPERTIES[name].fget
    pending = [typing.get_type_hints(function)["return"]]
    while pending:
        kind = pending.pop()
        if isinstance(kind, typing.TypeAliasType):
            pending.append(kind.__value__)
        elif inspect.isclass(kind):
            assert not kind.__module__.startswith("eckart._")
        pending += typing.get_args(kind)


@pytest.mark.parametrize("name", {"eckart": eckart} | CLASSES | FUNCTIONS)
def test_the_example_runs(name, tmp_path, monkeypatch):
    """Examples may use ``eckart`` and ``np``, and write files."""
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    text = section(({"eckart": eckart} | CLASSES | FUNCTIONS)[name], "Examples")
    assert text
    example = doctest.DocTestParser().get_doctest(text, {"eckart": eckart, "np": np}, name, None, 0)
    assert any(step.want for step in example.examples), "An example shows a result."
    try:
        outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    finally:
        pyplot.close("all")
    assert not outcome.failed
