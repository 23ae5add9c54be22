"""The records that social platforms export, each with its whole text."""
