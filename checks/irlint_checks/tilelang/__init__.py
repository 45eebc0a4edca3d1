"""TileLang: a model of the language for the evaluator, the facts that it gives, and rules."""
