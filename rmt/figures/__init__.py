"""Drawing: tables of numbers in, images out."""
