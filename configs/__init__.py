"""The YAML configs that ship with the package. Those in champions/ rebuild the champions."""
