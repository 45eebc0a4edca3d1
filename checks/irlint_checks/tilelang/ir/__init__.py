"""What a traced kernel consists of: its blocks, operations, buffers and expressions."""
