"""Laws made from other laws: free sums and products, compressions and maps."""
