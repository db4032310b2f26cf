import pytest


@pytest.fixture(scope="session")
def recipe(tmp_path_factory):
    """The real architectures, tiny and untrained, so that nothing downloads."""
    import torch
    from transformers import ConvNextConfig, ConvNextModel, Dinov2Config, Dinov2Model

    from cedrnav_core.visual.model.recipe import Eyes, Recipe

    folder = tmp_path_factory.mktemp("backbones")
    torch.manual_seed(0)
    dino = Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, image_size=56)
    Dinov2Model(dino).save_pretrained(folder / "dino")
    convnext = ConvNextConfig(num_stages=3, hidden_sizes=[8, 8, 8], depths=[1, 1, 1])
    ConvNextModel(convnext).save_pretrained(folder / "convnext")
    eyes = Eyes(colour=f"{folder}/dino", colour_px=56, depth=f"{folder}/convnext", depth_px=32)
    sizes = {"rooms": 5, "pictured_rooms": 1, "pretraining_updates": 20, "updates": 240}
    return Recipe(eyes=eyes, width=64, batch=96, rate=4e-3, **sizes)


@pytest.fixture(scope="session")
def run_folder(recipe, tmp_path_factory):
    from cedrnav_core.visual.stages import build

    return build(tmp_path_factory.mktemp("run"), recipe).parent


@pytest.fixture(scope="session")
def model(run_folder):
    from cedrnav_core.visual.model.store import Model

    return Model.load(run_folder / "model.safetensors")
