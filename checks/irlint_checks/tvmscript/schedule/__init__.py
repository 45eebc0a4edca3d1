"""The model of `Schedule`: its primitives, applied to a copy of a PrimFunc's tree."""
