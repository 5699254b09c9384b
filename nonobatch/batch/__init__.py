"""Units of work, what one does, how outcomes fold into a verdict, and the local process pool."""
