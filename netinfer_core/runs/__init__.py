"""The run specification, and the one pipeline that carries it out."""
