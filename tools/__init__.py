"""Commands for building and documenting the add-on."""
