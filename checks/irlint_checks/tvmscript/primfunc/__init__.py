"""The model of `@T.prim_func`: it builds a tree of loops and blocks, as TVM's parser does."""
