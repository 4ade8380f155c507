"""Networks, datasets, the trainer and export. The only package that imports torch."""
