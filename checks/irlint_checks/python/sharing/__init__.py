"""Who else a fix would affect: all who use a value, and all who run a piece of code."""
