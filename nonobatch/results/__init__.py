"""The results folder: its Parquet schema, its writer and its readers."""
