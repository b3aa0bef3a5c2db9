"""The workflow as jobs, each with the exact inputs and settings of its units."""
