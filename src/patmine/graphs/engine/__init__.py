"""The search for subgraphs, which grows minimum DFS codes."""
