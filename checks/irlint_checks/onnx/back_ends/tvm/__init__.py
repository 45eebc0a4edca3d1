"""TVM's importer for Relax."""
