"""What TileLang's compiler makes of a traced kernel: layouts, memory, warps and vectors."""
