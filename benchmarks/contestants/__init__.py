"""Each function sets up one contestant, and returns the work to time. `harness.Contestant` runs them."""
