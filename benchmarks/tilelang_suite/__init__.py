"""What the TileLang benchmarks share: the corpora, variants of their kernels, and the compiler."""
