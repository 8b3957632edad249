"""When did it change state: layers, multilayer communities and change times."""
