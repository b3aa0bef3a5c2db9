"""Removing from a store and from results: what no study uses, and one patient."""
