"""The experiments of the CeDR-Nav paper, run again."""
