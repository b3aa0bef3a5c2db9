"""Zhang et al., Prostate Segmentation using Z-net, arXiv:1901.06115."""
