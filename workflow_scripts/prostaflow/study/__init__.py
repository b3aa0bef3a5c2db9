"""The study file: settings, cohorts, patients and splits."""
