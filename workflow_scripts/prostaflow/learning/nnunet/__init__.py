"""nnU-Net itself, run on prostaflow's folds. Only `settings` imports without nnunetv2."""
