"""An editor: the Attribute Encoder's head for one attribute, kept as one safetensors file."""

import json
import re
from pathlib import Path
from typing import Self

import safetensors
import safetensors.torch
import torch
from diffusers.configuration_utils import register_to_config

from faezip.checkpoints import Model
from faezip.drafts import write_whole
from faezip.errors import FaezipError
from faezip.zip.attribute_encoder import Head
from faezip.zip.regions import REGIONS

FORMAT = 1
RENEWAL = 0.7
_LEAST_ONSET = 0.55  # above every domain's t_edit, so that some step is edited
_MOST_GRAIN = 2
_SETTINGS = (
    "attribute", "generator", "region", "channels", "size", "gain", "onset", "grain", "renewal",
)  # fmt: skip


def file_name(attribute: str) -> str:
    return re.sub(r"\W+", "-", attribute)[:60].strip("-") + ".safetensors"


class Editor(Model):
    """`generator` is the fingerprint of the U-Net whose (channels, size, size) layer it shifts."""

    @register_to_config
    def __init__(
        self,
        attribute: str,
        generator: str,
        region: str,
        channels: int,
        size: int,
        gain: float = 1.0,
        onset: float = 1.0,
        grain: float = 0.0,
        renewal: float = RENEWAL,
    ) -> None:
        super().__init__()
        if region not in REGIONS or not isinstance(attribute, str):
            raise ValueError(f"no editor has the attribute {attribute!r} and the region {region!r}")
        if not _LEAST_ONSET <= onset <= 1:
            raise ValueError(f"the onset must be from {_LEAST_ONSET} to 1, not {onset!r}")
        if not 0 <= grain <= _MOST_GRAIN:
            raise ValueError(f"the grain must be from 0 to {_MOST_GRAIN}, not {grain!r}")
        if not 0 < renewal < 1:
            raise ValueError(f"the renewal must be between 0 and 1, not {renewal!r}")
        self.attribute, self.generator, self.region = attribute, generator, region
        self.gain = float(gain)  # multiplies the strength of an edit
        self.onset = float(onset)  # Δh is applied below this fraction of T
        self.grain = float(grain)  # the size of the new noise that replaces the inversion's
        self.renewal = float(renewal)  # it does so in the step that passes this t
        self.head = Head(channels, size)

    def save(self, path: str | Path) -> None:
        weights = {
            name: tensor.half().cpu().contiguous() for name, tensor in self.state_dict().items()
        }
        settings = {"format": FORMAT} | {name: self.config[name] for name in _SETTINGS}
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        content = safetensors.torch.save(weights, {"faezip-editor": json.dumps(settings)})
        write_whole(Path(path), content)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                settings = json.loads((file.metadata() or {})["faezip-editor"])
                weights = {name: file.get_tensor(name).float() for name in file.offset_keys()}
            if (found := settings.pop("format")) != FORMAT:
                raise FaezipError(
                    f"The editor '{Path(path).name}' has format {found}, and this release reads"
                    f" format {FORMAT}. Upgrade faezip."
                )
            with torch.device("meta"):  # sizes that the weights do not bear out take no memory
                editor = cls(**settings)
            editor.load_state_dict(weights, assign=True)
        except OSError as error:
            raise FaezipError(f"Cannot read the editor '{path}'. Check its path.") from error
        except (
            safetensors.SafetensorError,
            KeyError,
            TypeError,
            ValueError,
            RuntimeError,
        ) as error:
            raise FaezipError(
                f"'{Path(path).name}' is not a whole editor. Use a file that faezip train wrote."
            ) from error
        return editor.eval()
