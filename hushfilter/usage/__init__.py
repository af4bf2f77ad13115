"""Each command's arguments. Nothing here imports the product, so `--help` answers at once."""
