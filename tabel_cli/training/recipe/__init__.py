"""The recipe for what tabel ships: `python -m tabel_cli.training.recipe DATA WORK`."""
