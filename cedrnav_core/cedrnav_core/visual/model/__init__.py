"""The network, its inputs, its training and its file."""
