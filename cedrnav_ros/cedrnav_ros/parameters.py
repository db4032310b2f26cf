"""Parameters declared, described and validated from a pydantic model."""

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
