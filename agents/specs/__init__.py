"""From a name or an object to an agent: reading names, loading, and the way to a worker."""
