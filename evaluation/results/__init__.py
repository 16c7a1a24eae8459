"""The one store behind matches, tournaments and benchmarks, and playing what it lacks."""
