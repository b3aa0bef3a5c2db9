"""The plan: settings, cohorts, splits, paths and jobs. Imports stay light."""
