"""What every part needs: errors, files and compiled kernels."""
