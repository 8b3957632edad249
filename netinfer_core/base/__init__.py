"""Data types, errors, settings and seeds that every other package builds on."""
