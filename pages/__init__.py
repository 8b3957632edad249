"""One Dash page a file."""
