"""An image encoder with random weights, which is enough to tell flat colours apart."""


def save_tiny_encoder(folder, kind="Dinov2", seed=0):
    import torch
    import transformers

    torch.manual_seed(seed)
    if kind == "ResNet":
        shape = {"embedding_size": 8, "hidden_sizes": [16, 32], "depths": [1, 1]}
    else:
        shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        shape |= {"image_size": 56, "patch_size": 14}
    config = getattr(transformers, f"{kind}Config")(**shape)
    getattr(transformers, f"{kind}ForImageClassification")(config).save_pretrained(folder)
    sizes = {"size": {"shortest_edge": 56}, "crop_size": {"height": 56, "width": 56}}
    transformers.BitImageProcessorPil(**sizes).save_pretrained(folder)
    return str(folder)
