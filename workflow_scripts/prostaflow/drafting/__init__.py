"""From a folder of scans and masks to a draft study."""
