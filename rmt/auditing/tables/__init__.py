"""From a file, frame or array to complete rows of numbers."""
