"""Parameters declared, described and validated from a pydantic model."""

import difflib
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.yaml_file import describe


class Parameters(BaseModel):
    """Each field's docstring becomes its description."""

    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


Model = TypeVar("Model", bound=Parameters)


def declare(node: Node, model: type[Model]) -> Model:
    _refuse_near_misses(node, model)
    values = {}
    for name, field in model.model_fields.items():
        # Dynamic typing lets `1` stand for `1.0`; the model does the checking.
        descriptor = ParameterDescriptor(
            description=field.description, read_only=True, dynamic_typing=True
        )
        values[name] = node.declare_parameter(name, field.default, descriptor).value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(f"parameter {describe(error)}") from error


def _refuse_near_misses(node: Node, model: type[Parameters]) -> None:
    """ROS ignores names that a node does not know, since one file may serve many nodes."""
    for name in node._parameter_overrides.keys() - model.model_fields.keys():
        if near := difflib.get_close_matches(name.lower(), model.model_fields, 1, cutoff=0.88):
            raise InputError(f"parameter {name}: is unknown; did you mean '{near[0]}'?")
