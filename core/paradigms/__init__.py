"""The paradigms, one file each. `registry` lists them and `auto` chooses among them."""
