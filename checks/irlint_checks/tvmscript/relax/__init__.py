"""The model of `@R.function`: it infers shapes and dtypes, as TVM's parser does."""
