"""Clips from rooms, bags and video, and the lessons made from them."""
