"""File types: tables held whole as grids of text, or streamed record by record."""
