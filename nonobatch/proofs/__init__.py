"""What lets others confirm a verdict: certificates for `proof_checker`, and models for other solvers."""
