"""What end-to-end tests and benchmarks share. Nothing here needs pytest; the fixtures are in conftest.py."""
