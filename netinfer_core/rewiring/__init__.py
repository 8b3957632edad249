"""When did the wiring change: the two methods joined."""
