"""Tools: how they are declared, chosen for a request and run. `builtin/` has ours, one file each."""
