"""`simulate`, and the two engines that fit its replicates: literal and reduced."""
