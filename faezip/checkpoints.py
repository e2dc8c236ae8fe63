"""Models that save and load by diffusers' conventions: a config.json and safetensors weights."""

from diffusers.configuration_utils import ConfigMixin
from diffusers.models.modeling_utils import ModelMixin


class Model(ModelMixin, ConfigMixin):
    """The base of every model that this project trains."""
