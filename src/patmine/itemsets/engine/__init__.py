"""The tuned itemset search. `stack` describes its state, and `search` its steps."""
