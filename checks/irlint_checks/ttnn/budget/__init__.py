"""What a ttnn program takes of L1 and DRAM. Each figure is a lower bound."""
