"""Prostate MRI segmentation studies, from scanner files to tables."""
