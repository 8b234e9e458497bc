"""What every layer shares: argument checks, output, and descriptions of fits and matrices."""
