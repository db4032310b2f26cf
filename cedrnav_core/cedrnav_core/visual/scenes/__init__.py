"""Textured 3-D rooms, and a camera in them."""
