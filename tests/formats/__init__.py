"""A package, so that its conftest does not clash with those of the other tests."""
