"""The formats that hold arrays. `matrix.py` tells them apart, and imports only the one it needs."""
