"""Footprints, rigid transforms and arcs in the plane."""
