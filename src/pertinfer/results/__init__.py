"""What every result shares: its interface, its folder, the model store and the guard of files."""
