"""What a model's folder holds."""

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
# A cascade's first network. Its description is the `gland_stage` of the second's.
GLAND_WEIGHTS = "gland.safetensors"
