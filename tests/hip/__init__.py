"""Tests of the HIP backend that need no AMD GPU."""
