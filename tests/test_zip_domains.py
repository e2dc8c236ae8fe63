"""The paper's domains, on tiny random models of the real ones' classes and layout."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from diffusers import (
    AutoencoderKL,
    DDIMScheduler,
    DDPMScheduler,
    StableDiffusionPipeline,
    UNet2DConditionModel,
    UNet2DModel,
)
from PIL import Image
from transformers import CLIPConfig, CLIPModel, CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from benchmarks.recipe import paper_unet
from faezip import FaezipError, ZipPipeline
from faezip.checkpoints import fingerprint
from faezip.diffusion.schedule import levels
from faezip.training.zip.teach import teach
from faezip.zip import pixel_generator
from faezip.zip.attribute_encoder import Head
from faezip.zip.domains import DOMAINS
from faezip.zip.edit_generator import predict_noise

TOWER = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
LETTERS = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>")]
TOKENS = [*LETTERS, "<|startoftext|>", "<|endoftext|>"]
TEXT_TOWER = {**TOWER, "vocab_size": len(TOKENS), "bos_token_id": 52, "eos_token_id": 53}


def tokenizer():
    return CLIPTokenizer({token: i for i, token in enumerate(TOKENS)}, [], model_max_length=77)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Folders that stand for the generator, CLIP and a text-to-image pipeline on the hub."""
    folder = tmp_path_factory.mktemp("hub")
    torch.manual_seed(0)
    unet = paper_unet(64, (8, 8, 8, 8, 16, 16), groups=2)
    unet.save_pretrained(folder / "ddpm", safe_serialization=False)
    DDPMScheduler(clip_sample=True).save_pretrained(folder / "ddpm")
    vision = {**TOWER, "image_size": 32, "patch_size": 16}
    CLIPModel(CLIPConfig(text_config=TEXT_TOWER, vision_config=vision)).save_pretrained(
        folder / "clip"
    )
    tokenizer().save_pretrained(folder / "clip")
    small = {"block_out_channels": (8,), "norm_num_groups": 2, "layers_per_block": 1}
    StableDiffusionPipeline(
        AutoencoderKL(**small),
        CLIPTextModel(CLIPTextConfig(**TEXT_TOWER)),
        tokenizer(),
        UNet2DConditionModel(
            sample_size=32,
            down_block_types=("DownBlock2D",),
            up_block_types=("UpBlock2D",),
            cross_attention_dim=16,
            attention_head_dim=2,
            **small,
        ),
        DDIMScheduler(steps_offset=1, clip_sample=False),
        None,
        None,
        requires_safety_checker=False,
    ).save_pretrained(folder / "painter")
    return folder


@pytest.fixture
def load(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(pixel_generator, "cached_assets_path", lambda *_: tmp_path)

    def load(name):
        quick = {"steps": 3, "pictures": 1, "batch": 1, "updates": 2}
        monkeypatch.setitem(
            DOMAINS, name, replace(DOMAINS[name], generator=str(hub / "ddpm"), **quick)
        )
        return ZipPipeline.from_pretrained(name)

    return load


def test_the_three_parts_are_the_stock_unet_on_its_own_schedule(load, hub, tmp_path):
    generator, x = load("church").generator, torch.randn(2, 3, 64, 64)
    t = torch.tensor([generator.time(0.514), generator.time(0.999)])
    stock = UNet2DModel.from_pretrained(hub / "ddpm", use_safetensors=False)
    with torch.no_grad():
        expected = stock(x, torch.tensor([514, 999])).sample
    assert (
        predict_noise(generator, generator.down(x, t)) - expected
    ).norm() < 0.04 * expected.norm()
    alphas = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), 0)[[514, 999]]
    assert torch.allclose(levels(t)[0].flatten() ** 2, alphas, rtol=1e-3)
    assert {file.suffix for file in tmp_path.glob("*/*")} == {".json", ".safetensors"}


def test_a_new_head_is_the_papers_mix_of_image_and_reference(load):
    features = load("church").generator.down(torch.randn(1, 3, 64, 64), torch.tensor([0.5]))
    h, reference = features.h.float(), torch.randn(1, 16, 2, 2)
    delta_h = DOMAINS["celebahq"].reference_weight * Head(16, 2)(features, reference)
    assert torch.allclose(h + delta_h, 0.7 * h + 0.3 * reference, atol=1e-5)


def test_a_scene_is_taught_edited_saved_and_loaded(load, hub, examples, tmp_path):
    church, photo = load("church"), Image.open(examples / "trousers.jpg").resize((200, 120))
    church.draw_references_with(hub / "painter")
    with pytest.raises(FaezipError, match="No editor has been taught"):
        church.edit(photo, "gothic")
    church.add_editor(teach(church, "Gothic", clip=str(hub / "clip")))
    assert church.editors["gothic"].head.offset.abs().max() > 0
    assert fingerprint(church.generator.unet) == church.generator.fingerprint
    result = church.edit(photo, "gothic")
    assert result.image.size == photo.size and result.reference.size == (64, 64)
    assert result.image.tobytes() != photo.tobytes()
    assert church.edit(photo, "gothic", strength=0).image.tobytes() == photo.tobytes()

    church.save_pretrained(tmp_path / "mine")
    again = ZipPipeline.from_pretrained(tmp_path / "mine")
    assert (again.domain.name, list(again.editors)) == ("church", ["gothic"])


def test_celebahq_edits_a_wider_crop_of_the_face(load, hub, portrait):
    faces = load("celebahq")
    editor = teach(faces, "red hair", references=[portrait], clip=str(hub / "clip"))
    result = faces.edit(portrait, "red hair", reference=portrait, editors=[editor])
    left, _, right, _ = result.mask.getbbox()
    assert 1.2 < (right - left) / faces.analyze(portrait).frame.side < 1.85


def test_the_bundled_domain_learns_any_text_against_clip(zp, hub, portrait, quick_lessons):
    with pytest.raises(FaezipError, match="teach against CLIP"):
        teach(zp, "freckles")
    editor = teach(zp, "freckles", clip=str(hub / "clip"), photos=[portrait], steps=1)
    assert editor.head.offset.abs().max() > 0
    result = zp.edit(portrait, "freckles", editors=[editor])
    assert result.attributes == ("freckles",) and result.reference is None
    assert np.shape(result.image) == (512, 512, 3) and "freckles" not in zp.editors
