"""What is particular to each paper that a study can reproduce."""
