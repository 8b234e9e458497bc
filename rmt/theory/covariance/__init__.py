"""Laws of XᵀX/N, their populations, and their spikes."""
