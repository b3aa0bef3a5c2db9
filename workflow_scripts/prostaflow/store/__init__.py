"""A content-addressed store of files and of the computations that made them."""
